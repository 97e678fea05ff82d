// The sequence-to-forest paper's recipe on CADEC.
//
// "S2F-NER: Exploring Sequence-to-Forest Generation for Complex Entity Recognition". The sections and
// equations below are that paper's, and docs/methods.md lists where nerkit departs from it. A key that is
// left out has its default: `nerkit validate s2f_cadec --json` prints them all.
//
// The paper's encoder for this corpus is a BERT trained on Yelp reviews (appendix A).
function(encoder='google-bert/bert-base-cased', epochs=80, seed=13) {
  seed: seed,

  // Section 4.1: only the adverse drug events, since only they can be discontinuous.
  data: { reader: { type: 'cadec' }, train: 'train', validation: 'validation', test: 'test' },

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

    // Section 3.3: find every first fragment, then each one's next fragments, and so on. A path down a
    // tree is an entity. Section 3.4 sums the losses of the steps.
    decoder: {
      type: 'forest',
      depth: 3,  // The most fragments in an entity.

      // Section 3.3.1, equation 4: an LSTM cell takes a step for each fragment. This is the size of its
      // state, and of the memory that each path has of the sentence.
      dim: 600,

      // Section 3.3.1, equation 5: the cell reads the fragment's type, and a vector made from an LSTM
      // over its tokens, its length, and its first and last token.
      extractor: { type: 'lstm' },

      // Section 3.3.2, equations 6 and 7: the cell's state attends to the memory, and a convolution
      // writes the result back. The paper does so at every step, the first included.
      scratchpad: { type: 'attention' },
      root_scratchpad: true,

      // Section 3.3.3, equations 8 to 10: a biaffine score for each start, end and type, with a sigmoid
      // and binary cross-entropy. As in the paper, it does not read the tokens inside the span. Unlike
      // the paper's, it knows how far apart the start and the end are (distance: false turns that off).
      root: { type: 'biaffine', interior: false },  // Finds first fragments.
      continuation: { type: 'biaffine', interior: false },  // Finds the later ones.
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
