// An ablation of s2f_fda_small: no product of the start and end vectors.
local parts = import 'parts.libsonnet';
local whole = import 's2f_fda_small.jsonnet';
local linear = { type: 'biaffine', bilinear: false };

function(encoder=parts.small_encoder, epochs=7, seed=13) whole(encoder, epochs, seed) {
  model+: { decoder+: { root: linear, continuation: linear } },
}
