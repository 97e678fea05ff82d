// A sweep: ways to find more discontinuous entities, on FDA ADR with a larger validation set.
local ablations = import 'ablations.libsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.small_encoder, share=1, epochs=3) {
  local base = ablations.fda(share, {
    embedders: [ablations.transformer(encoder), { type: 'characters' }],
    contextualizer: { type: 'lstm' },
    decoder: { type: 'forest', continuation_weight: 2, scratchpad: { type: 'lstm' } },
  }, { epochs: epochs, repeat_discontinuous: 3 }),
  local faster = base { trainer+: { optimizer: { encoder_lr: 3e-4 } } },
  variants: [
    base { name: 'baseline' },
    base { name: 'recombined, not repeated', trainer+: { repeat_discontinuous: 1, recombine: 3 } },
    faster { name: 'faster encoder' },
    faster { name: 'faster, wrong roots', model+: { decoder+: { wrong_roots: 2 } } },
    faster { name: 'faster, recombined', trainer+: { recombine: 2 } },
    faster + ablations.encoder({ masking: 0.1 }) + { name: 'faster, masking' },
  ],
}
