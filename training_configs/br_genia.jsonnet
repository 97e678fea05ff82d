// Boundary regression on GENIA: the paper's recipe, with the changes that improve it.
//
//     nerkit train br_genia
//     nerkit train br_genia --var encoder=sentence-transformers/all-MiniLM-L6-v2 --var epochs=3  # On a CPU.
//     nerkit train br_genia --var as_published=true  # With the paper's own settings.
//
// The sections and equations below are those of "Full-span named entity recognition with boundary
// regression" (2023). Each setting that departs from it is marked, and docs/results.md says what they gain.
// docs/methods.md lists what differs in the code, and so even with as_published. A key that is left out has
// its default: `nerkit validate br_genia --json` prints them all.
function(encoder='google-bert/bert-large-cased', epochs=30, seed=13, vectors='glove', as_published=false) {
  local departure(paper, ours) = if as_published then paper else ours,
  assert std.isBoolean(as_published) : 'as_published must be true or false.',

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
    // is 1024 + 2 * 512 + 100 + 2 * 50 = 2248.
    embedders: [
      { type: 'transformer', name: encoder },
      // Pretrained vectors through a BiLSTM. The file's 50,000 commonest words that the training data
      // lacks keep their vectors too.
      { type: 'word_vectors', source: vectors, lstm: 512, extra_words: 50000 },
      { type: 'pos', dim: 100 },
      { type: 'characters', encoder: 'lstm', dim: 50, hidden: 50 },
    ],

    // In the paper, the words' vectors are the first feature map. Convolutions over 3 to 5 words let a
    // box's first and last word show what lies just outside it.
    contextualizer: departure(paper={ type: 'none' }, ours={ type: 'convolution', filters: 128 }),

    // Each span that the detector finds is an entity.
    decoder: {
      type: 'spans',
      detector: {
        type: 'boundary_regression',

        // Section 3.1, equation 2: layer k holds a vector for each k-gram. Section 4.5 finds parallel
        // layers better than stacked ones, and the first two the best choice.
        feature_maps: { type: 'parallel', layers: 2 },

        // Sections 3.2 and 4.1: a box of each of these widths starts at every position of every layer.
        // With the paper's headline widths, no box is near an entity of 8 words or more. Ours are the
        // series of its section 4.4, up to 16, since hardly any of GENIA's entities is longer.
        proposer: { type: 'listed', widths: departure(paper=[1, 2, 4], ours=[1, 2, 4, 8, 16]) },

        // Below, our min_iou, smooth_l1_beta and keep_proposals are the detector's defaults. With these
        // widths, none of the three makes a clear difference by itself.

        // Section 3.3, equations 3 and 4: a box learns to move to an entity that it overlaps by this
        // IoU. The paper calls it gamma and gives no value, so the first is from its authors' earlier code.
        min_iou: departure(paper=0.7, ours=0.6),

        // Section 3.3, equation 5: an MLP for each width predicts the offsets of a box's start and
        // length, and is trained with the smooth L1 loss. That squares the errors under beta, so with a
        // beta of 1, missing a long entity by a word costs next to nothing.
        regressor: { type: 'start_length' },
        smooth_l1_beta: departure(paper=1, ours=0.1),

        // Section 3.4, equation 6: a softmax over the types and "no entity" labels each box.
        // Equation 7 adds the two losses, and alpha is confidence_weight.
        head: 'softmax',
        // Equation 6 teaches every box near an entity as a positive. 'iou' is our nearest reading of that,
        // though it reads a box before it moves. Ours are read where they land, and must fit exactly.
        positives: departure(paper='iou', ours='exact'),
        // Ours are also labelled where they were proposed, so a box that fits is free to move on.
        keep_proposals: departure(paper=false, ours=true),

        dropout: 0.2,
      },
    },

    // The paper gives no threshold and no suppression, but with 'iou' a near miss scores high and needs one.
    // Our threshold is tuned on validation, and answers overlap only as the training data's entities do.
    selector: departure(paper={ type: 'nms', threshold: 0.5 }, ours={ type: 'seen_overlaps' }),
    dropout: 0.2,  // Section 4.
  },

  // Section 4: AdamW, 12 sentences a batch, and 30 epochs.
  trainer: {
    epochs: epochs,
    batch_sentences: 12,
    batch_pieces: 4096,  // Only a batch of very long sentences reaches this limit.
    optimizer: {
      type: 'adamw',
      // The paper has one rate, at which the new layers learn little in a few epochs. With null, the
      // encoder's follows its size, and for BERT-large is about the paper's.
      lr: departure(paper=2e-5, ours=1e-3),
      encoder_lr: departure(paper=2e-5, ours=null),
      weight_decay: 0.01,
    },
    // The paper names no schedule and no clipping. The rates rise for 6% of the steps, and then fall to 0.
    schedule: { type: 'linear', warmup: 0.06 },
    clip: 1,
    calibrate: departure(paper=false, ours=true),
  },
}
