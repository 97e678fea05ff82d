// A copy of a model that also says which concept each entity is.
//
//   nerkit build link --var model=runs/auto --var terminology=concepts.csv --output runs/linked
//
// Give a terminology, annotated mentions as train, or both. For a terminology for each label, give an object:
// --var 'terminology={"ADR": "reactions.csv", "Drug": "drugs.obo"}'. Validation fits the scores and the
// threshold for "no concept". With none, some of the training documents are held out for that.
function(model, terminology=null, train=null, validation=null, top=1, encoder=null) {
  source: { type: 'model', path: model },
  // The mentions are given to be learned, so their spelling is kept even where only one document has a word.
  stages: [{ type: 'link', terminology: terminology, top: top, encoder: encoder, rare_words: true }],
  data: { train: train, validation: validation },
}
