// The boundary regression paper's recipe on GENIA.
//
// "Full-span named entity recognition with boundary regression" (2023). The sections and equations
// below are that paper's, and docs/methods.md lists where nerkit departs from it. A key that is left out
// has its default: `nerkit validate br_genia --json` prints them all.
function(encoder='google-bert/bert-large-cased', epochs=30, seed=13, vectors='glove') {
  seed: seed,

  // Section 4: five entity types, split 8:1:1.
  data: {
    reader: { type: 'genia' },
    train: 'train',
    validation: 'validation',
    test: 'test',
    // The paper tags with the Stanford parser. This tagger is trained on the corpus's own tags.
    preprocessor: { pos_tagger: { type: 'learned' } },
  },

  model: {
    // Section 3.1, equation 1: a word's vector is these four, concatenated. With BERT-large, its size
    // is 1024 + 2 * 512 + 100 + 2 * 50 = 2248. They are the first feature map, with no layer between.
    embedders: [
      { type: 'transformer', name: encoder },
      // Pretrained vectors through a BiLSTM. The file's 50,000 commonest words that the training data
      // lacks keep their vectors too.
      { type: 'word_vectors', source: vectors, lstm: 512, extra_words: 50000 },
      { type: 'pos', dim: 100 },
      { type: 'characters', encoder: 'lstm', dim: 50, hidden: 50 },
    ],

    // Each span that the detector finds is an entity.
    decoder: {
      type: 'spans',
      detector: {
        type: 'boundary_regression',

        // Section 3.1, equation 2: layer k holds a vector for each k-gram. Section 4.5 finds parallel
        // layers better than stacked ones, and the first two the best choice.
        feature_maps: { type: 'parallel', layers: 2 },

        // Sections 3.2 and 4.1: a box of each of these widths starts at every position of every layer.
        proposer: { type: 'listed', widths: [1, 2, 4] },

        // Section 3.3, equations 3 and 4: a box learns to move to an entity that it overlaps by this
        // IoU. The paper calls it gamma, and gives no value.
        min_iou: 0.7,

        // Section 3.3, equation 5: an MLP for each width predicts the offsets of a box's start and
        // length, and is trained with the smooth L1 loss.
        regressor: { type: 'start_length' },
        smooth_l1_beta: 1,

        // Section 3.4, equation 6: a softmax over the types and "no entity" labels each moved box.
        // Here a box is a positive only if it lands exactly on an entity; the paper counts every box
        // near one (positives: 'iou'). Equation 7 adds the two losses, and alpha is confidence_weight.
        head: 'softmax',
        keep_proposals: false,  // A box is not also labelled where it was proposed.

        dropout: 0.2,
      },
    },

    // The paper gives no threshold.
    selector: { type: 'threshold', threshold: 0.5 },
    dropout: 0.2,  // Section 4.
  },

  // Section 4: AdamW with one learning rate, 12 sentences a batch, and 30 epochs.
  trainer: {
    epochs: epochs,
    batch_sentences: 12,
    batch_pieces: 4096,  // Only a batch of very long sentences reaches this limit.
    optimizer: { type: 'adamw', lr: 2e-5, encoder_lr: 2e-5, weight_decay: 0.01 },
    calibrate: false,  // The threshold applies to the softmax's own scores.
  },
}
