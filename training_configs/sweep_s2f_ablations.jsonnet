// The sequence-to-forest paper's ablations, and the cheap gains, on 80 of FDA ADR's documents.
local ablations = import 'ablations.libsonnet';
local parts = import 'parts.libsonnet';
local small = import 's2f_fda_small.jsonnet';

function(vectors='glove', encoder=parts.small_encoder, share=0.65, epochs=2) {
  local whole = small(encoder, epochs),
  local short(name) = ablations.fda(share, whole.model, whole.trainer) { name: name },
  local root(changes) = { model+: { decoder+: { root: { type: 'biaffine' } + changes } } },
  // Scores a span with no product of its start and end vectors.
  local linear = { type: 'biaffine', bilinear: false },
  variants: [
    short('whole'),
    short('no transformer') {
      model+: { embedders: [{ type: 'word_vectors', source: vectors, lstm: 200 }] + super.embedders[1:] },
    },
    short('no convolution') { model+: { contextualizer: { type: 'mlp', dim: 384 } } },
    short('no scratchpad') { model+: { decoder+: { scratchpad: { type: 'none' } } } },
    short('no biaffine') { model+: { decoder+: { root: linear, continuation: linear } } },
    short('with context') { data+: { preprocessor: { context: 12 } } },
    short('with grid convolution') + root({ channels: 16 }),
    short('with boundary smoothing') + root({ smoothing: 0.2 }),
  ],
}
