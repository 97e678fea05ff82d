// The decoders of discontinuous entities on Chia, with the same encoder and the same number of epochs.
local auto = import 'auto.jsonnet';
local parts = import 'parts.libsonnet';
local s2f = import 's2f.jsonnet';

function(encoder=parts.small_encoder, epochs=3, share=1, corpus='chia') {
  local sample = { data+: { train_share: share } },
  local base = auto('train', 'validation', format=corpus, encoder=encoder, epochs=epochs) + sample,
  variants: [
    base { name: 'auto' },
    // With the second threshold that auto chooses here, which would otherwise be counted as the decoder's gain.
    s2f('train', 'validation', format=corpus, encoder=encoder, epochs=epochs) + sample {
      name: 's2f',
      trainer+: { discontinuous_threshold: true },
    },
    base { name: 'word pairs', model+: { decoder: { type: 'word_pairs' } } },
    base { name: 'backward forest', model+: { decoder: { type: 'backward_forest', continuation_weight: 2 } } },
    base { name: 'vote', model+: { decoder: { type: 'vote' } } },
  ],
}
