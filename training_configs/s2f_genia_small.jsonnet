// Sequence-to-forest on GENIA, sized for two CPU cores. Nested entities need a depth of only 1.
local parts = import 'parts.libsonnet';
local recipes = import 'recipes.libsonnet';

function(encoder=parts.small_encoder, epochs=3, seed=13) {
  seed: seed,
  data: parts.corpus({ type: 'genia' }),
  model: recipes.s2f(encoder, 1) {
    embedders: [
      { type: 'transformer', name: encoder, dropout: 0 },
      { type: 'word_vectors', dim: 64 },
      { type: 'characters' },
    ],
    selector: { type: 'no_crossing' },
    dropout: 0.2,
  },
  trainer: { epochs: epochs },
}
