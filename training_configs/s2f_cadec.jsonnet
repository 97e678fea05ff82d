// Sequence-to-forest on CADEC: the paper's recipe, with the changes that improve it.
//
//     nerkit train s2f_cadec
//     nerkit train s2f_cadec --var encoder=sentence-transformers/all-MiniLM-L6-v2 --var epochs=10  # On a CPU.
//     nerkit train s2f_cadec --var as_published=true  # With the paper's own settings.
//
// The sections and equations below are those of "S2F-NER: Exploring Sequence-to-Forest Generation for
// Complex Entity Recognition". Each setting that departs from it is marked. docs/methods.md lists what
// differs in the code, and so even with as_published. A key that is left out has its default:
// `nerkit validate s2f_cadec --json` prints them all.
//
// The paper's encoder for this corpus is a BERT trained on Yelp reviews (appendix A).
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

      // Ours also tells each token in the memory how far it is from the path's last fragment.
      distance: departure(paper=false, ours=true),

      // In equation 8, one detector finds every fragment. Ours has a second one for the later fragments.
      root: detector,
      continuation: departure(paper=null, ours=detector),

      // In the paper, an entity ends where its path has no child, so A and A+B cannot both be found. Ours
      // learns a score for ending, and saves time by not following a root that is sure to have no child.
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
