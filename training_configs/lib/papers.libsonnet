// The recipes of the two papers. docs/br.md and docs/s2f.md say where they depart from them.
local parts = import 'parts.libsonnet';

// The papers batch by sentences, and cut at 0.5 on raw scores.
local trainer(epochs, sentences, lr) = {
  epochs: epochs,
  batch_sentences: sentences,
  batch_pieces: 4096,
  optimizer: { type: 'adamw', lr: lr, encoder_lr: lr, weight_decay: 0.01 },
  calibrate: false,
};
local selector = { type: 'threshold', threshold: 0.5 };

{
  nested_widths: [1, 2, 4],
  flat_widths: [1, 3, 5, 7, 11, 15, 20],

  // A corpus with no POS tags of its own needs pos_tagger='spacy'.
  br(reader, widths, encoder, epochs, seed, vectors, pos_tagger='learned'):: {
    seed: seed,
    data: parts.corpus(reader) { preprocessor: { pos_tagger: { type: pos_tagger } } },
    model: {
      embedders: [
        { type: 'transformer', name: encoder },
        { type: 'word_vectors', source: vectors, lstm: 512, extra_words: 50000 },
        { type: 'pos', dim: 100 },
        { type: 'characters', encoder: 'lstm', dim: 50, hidden: 50 },
      ],
      decoder: {
        type: 'spans',
        detector: parts.regression(widths) {
          feature_maps: { type: 'parallel', layers: 2 },
          regressor: { type: 'start_length' },
          head: 'softmax',
          min_iou: 0.7,
          smooth_l1_beta: 1,
          keep_proposals: false,
          dropout: 0.2,
        },
      },
      selector: selector,
      dropout: 0.2,
    },
    trainer: trainer(epochs, 12, 2e-5),
  },

  s2f(reader, depth, encoder, epochs, seed):: {
    local biaffine = { type: 'biaffine', interior: false },
    seed: seed,
    data: parts.corpus(reader),
    model: {
      embedders: [
        { type: 'transformer', name: encoder },
        { type: 'characters', encoder: 'cnn', dim: 50, hidden: 50 },
        { type: 'position', dim: 30 },
      ],
      contextualizer: { type: 'convolution', kernels: [3, 4, 5], filters: 200 },
      decoder: {
        type: 'forest',
        depth: depth,
        root: biaffine,
        continuation: biaffine,
        extractor: { type: 'lstm' },
        scratchpad: { type: 'attention' },
        root_scratchpad: true,
        dim: 600,
      },
      selector: selector,
    },
    trainer: trainer(epochs, 20, 1e-5),
  },
}
