// An ablation of s2f_fda_small: an MLP in place of the convolution.
local parts = import 'parts.libsonnet';
local whole = import 's2f_fda_small.jsonnet';

function(encoder=parts.small_encoder, epochs=7, seed=13) whole(encoder, epochs, seed) {
  model+: { contextualizer: { type: 'mlp', dim: 384 } },
}
