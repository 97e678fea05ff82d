// The sequence-to-forest paper's recipe on ShARe 2014, for a GPU.
local papers = import 'papers.libsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.base_encoder, epochs=80, seed=13)
  papers.s2f({ type: 'share14' }, 3, encoder, epochs, seed)
