// Any model, with rules that flag its entities as negated, hypothetical, historical or about another person.
//
//   nerkit build negation --var model=MODEL --output DIR
//
// `cues` is a file of your own cues, or a list of files. They join the English ones, unless `english=false`.
// The rules overrule a flag that the model already writes. With `existing=add` they may only raise it, and with
// `existing=keep` they leave it.
function(model, cues=null, english=true, attributes=null, labels=null, existing='replace') {
  local listed(names) = if std.isString(names) then [names] else names,

  source: { type: 'model', path: model },
  stages: [{
    type: 'context',
    cues: cues,
    english: english,
    attributes: listed(attributes),
    labels: listed(labels),
    existing: existing,
  }],
}
