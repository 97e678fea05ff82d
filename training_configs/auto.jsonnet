// One config for your own entities, of any shape. It makes its choices from your data.
//
// It says what it chose, and the run's config.json is a plain config that has those choices.
local br = import 'br.jsonnet';

function(train, validation=null, test=null, format=null,
         encoder='FacebookAI/roberta-base', epochs=null, seed=13, options={}, terminology=null) {
  seed: seed,

  // Each split is a file, a folder or a glob. With no validation, some training documents are held out.
  data: br(train, validation, test, format, options=options).data,

  // The model's decoder, selector and attributes, and the trainer's discontinuous_threshold, augmenters and
  // keep_epoch are left out below, and so are chosen. To decide one yourself, give it here or with -o.
  choose_from_data: true,

  model: {
    embedders: [
      { type: 'transformer', name: encoder },
      { type: 'characters' },  // Shows spelling and capitals, even where the encoder is uncased.
    ],
    contextualizer: { type: 'convolution', filters: 128 },
  },

  // Entities are linked to the concepts of a terminology, or with none, to those that the annotations have.
  [if terminology != null then 'stages']: [{ type: 'link', terminology: terminology }],

  // With no epochs, their number follows the size of the data.
  trainer: {
    epochs: epochs,
    repeat_discontinuous: 3,  // An epoch shows each sentence with a discontinuous entity three times.
  },
}
