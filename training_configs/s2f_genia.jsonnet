// The sequence-to-forest paper's recipe on GENIA.
//
// "S2F-NER: Exploring Sequence-to-Forest Generation for Complex Entity Recognition". The sections and
// equations below are that paper's, and docs/methods.md lists where nerkit departs from it. A key that is
// left out has its default: `nerkit validate s2f_genia --json` prints them all.
function(encoder='google-bert/bert-base-cased', epochs=80, seed=13) {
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

      // Section 3.3.3, equations 8 to 10: a biaffine score for each start, end and type, with a sigmoid
      // and binary cross-entropy. As in the paper, it does not read the tokens inside the span. Unlike
      // the paper's, it knows how far apart the start and the end are (distance: false turns that off).
      root: { type: 'biaffine', interior: false },

      // These are built only at a greater depth; s2f_cadec explains them. The paper too has no
      // scratchpad on GENIA (section 4.5.1).
      dim: 600,
      extractor: { type: 'lstm' },
      scratchpad: { type: 'attention' },
      root_scratchpad: true,
      continuation: { type: 'biaffine', interior: false },
    },

    selector: { type: 'threshold', threshold: 0.5 },  // Appendix A.
  },

  // Appendix A: AdamW with one learning rate, 20 sentences a batch, and the best of 80 epochs on validation.
  trainer: {
    epochs: epochs,
    batch_sentences: 20,
    batch_pieces: 4096,  // Only a batch of very long sentences reaches this limit.
    optimizer: { type: 'adamw', lr: 1e-5, encoder_lr: 1e-5, weight_decay: 0.01 },
    calibrate: false,  // The threshold applies to the model's own scores.
  },
}
