// A language model that is asked for the entities, from descriptions of the labels and perhaps a few examples.
//
//   nerkit build llm --var labels=labels.json --var name=MODEL_ON_THE_SERVER --output DIR
//
// The server and its key come from OPENAI_BASE_URL and OPENAI_API_KEY when the model is used. Building
// contacts no server, unless there is `validation` data to fit the scores and the threshold to.
function(labels, name, examples=null, attributes=null, samples=1, concurrency=4, validation=null) {
  source: {
    type: 'llm',
    labels: labels,  // A JSON file from each label to its description.
    name: std.toString(name),
    attributes: attributes,  // Such as {"negated": "the text denies it", "severity": ["mild", "severe"]}.
    samples: samples,  // With several, an entity's score is the share of them that give it.
    concurrency: concurrency,
  },
  data: { train: examples, validation: validation },
}
