// Sequence-to-forest on GENIA: the paper's recipe, with the changes that improve it.
//
//     nerkit train s2f_genia
//     nerkit train s2f_genia --var encoder=sentence-transformers/all-MiniLM-L6-v2 --var epochs=3  # On a CPU.
//     nerkit train s2f_genia --var as_published=true  # With the paper's own settings.
//
// The sections and equations below are those of "S2F-NER: Exploring Sequence-to-Forest Generation for
// Complex Entity Recognition". Each setting that departs from it is marked. docs/methods.md lists what
// differs in the code, and so even with as_published. A key that is left out has its default:
// `nerkit validate s2f_genia --json` prints them all.
function(encoder='google-bert/bert-base-cased', epochs=80, seed=13, as_published=false) {
  local departure(paper, ours) = if as_published then paper else ours,
  assert std.isBoolean(as_published) : 'as_published must be true or false.',

  // Section 3.3.3, equations 8 to 10: a biaffine score for each start, end and type, with a sigmoid and
  // binary cross-entropy.
  local detector = {
    type: 'biaffine',
    // The paper's score knows neither how far apart the start and the end are, nor what lies between them.
    // So it pairs the start of one entity with the end of another.
    distance: departure(paper=false, ours=true),
    interior: departure(paper=false, ours=true),
  },

  seed: seed,

  // Section 4.1 and table 1.
  data: { reader: { type: 'genia' }, train: 'train', validation: 'validation', test: 'test' },

  model: {
    // Section 3.2, equations 1 and 2, with the sizes of appendix A. The paper feeds the character and
    // position vectors into the transformer. A pretrained one cannot take them, so they join its output.
    embedders: [
      { type: 'transformer', name: encoder },
      { type: 'characters', encoder: 'cnn', dim: 50, hidden: 50 },
      { type: 'position', dim: 30 },
    ],

    // Section 3.2, equation 3: convolutions over 3, 4 and 5 words give each token 600 features.
    contextualizer: { type: 'convolution', kernels: [3, 4, 5], filters: 200 },

    decoder: {
      type: 'forest',

      // Section 4.4: GENIA's entities nest, but each is one fragment. So decoding takes a single step,
      // and the model is the root detector alone.
      depth: 1,
      root: detector,

      // These are built only at a greater depth; s2f_cadec explains them. The paper too has no
      // scratchpad on GENIA (section 4.5.1).
      dim: 600,
      extractor: { type: 'lstm' },
      scratchpad: { type: 'attention' },
      root_scratchpad: true,
      continuation: departure(paper=null, ours=detector),
      distance: departure(paper=false, ours=true),
      ending: departure(paper='childless', ours='score'),
      gate: departure(paper=0, ours=0.005),
    },

    // Appendix A. Our threshold is tuned on validation, and answers overlap only as the training data's
    // entities do.
    selector: departure(paper={ type: 'threshold', threshold: 0.5 }, ours={ type: 'seen_overlaps' }),
  },

  // Appendix A: AdamW, and the best of 80 epochs on validation.
  trainer: {
    epochs: epochs,
    batch_sentences: departure(paper=20, ours=10),  // A short run learns more from twice the steps.
    batch_pieces: 4096,  // Only a batch of very long sentences reaches this limit.
    optimizer: {
      type: 'adamw',
      // The paper has one rate, at which the new layers learn little in a few epochs. With null, the
      // encoder's follows its size.
      lr: departure(paper=1e-5, ours=1e-3),
      encoder_lr: departure(paper=1e-5, ours=null),
      weight_decay: 0.01,
    },
    // The paper names no schedule and no clipping. The rates rise for 6% of the steps, and then fall to 0.
    schedule: { type: 'linear', warmup: 0.06 },
    clip: 1,
    calibrate: departure(paper=false, ours=true),
  },
}
