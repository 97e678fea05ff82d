// Our own recipes: the models of br, s2f and hybrid, and of the small configs.
local parts = import 'parts.libsonnet';

local model(encoder) = {
  embedders: [{ type: 'transformer', name: encoder }, { type: 'characters' }],
  contextualizer: { type: 'lstm' },
};

// The later steps see few positives, so they count for more and their sentences come more often.
local forest(depth) = { type: 'forest', depth: depth, continuation_weight: 2 };

{
  widths: [1, 2, 4, 8, 16],
  br(encoder, widths):: model(encoder) { decoder: { type: 'spans', detector: parts.regression(widths) } },
  s2f(encoder, depth):: model(encoder) {
    contextualizer: { type: 'convolution', filters: 128 },
    decoder: forest(depth),
  },
  hybrid(encoder, widths, depth):: model(encoder) {
    decoder: forest(depth) { root: parts.regression(widths), scratchpad: { type: 'lstm' } },
  },
  forest_trainer(epochs):: { epochs: epochs, repeat_discontinuous: 3 },
}
