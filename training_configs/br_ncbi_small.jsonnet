// Boundary regression on NCBI disease, sized for two CPU cores.
local parts = import 'parts.libsonnet';
local recipes = import 'recipes.libsonnet';

function(encoder=parts.small_encoder, epochs=3, seed=13) {
  seed: seed,
  data: parts.corpus({ type: 'ncbi_disease' }),
  model: recipes.br(encoder, recipes.widths),
  trainer: { epochs: epochs },
}
