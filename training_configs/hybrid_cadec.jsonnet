// Boundary regression for first fragments and biaffine for the rest, on CADEC.
local parts = import 'parts.libsonnet';
local recipes = import 'recipes.libsonnet';

function(encoder=parts.base_encoder, epochs=15, seed=13) {
  seed: seed,
  data: parts.corpus({ type: 'cadec' }),
  model: recipes.hybrid(encoder, recipes.widths, 3),
  trainer: recipes.forest_trainer(epochs),
}
