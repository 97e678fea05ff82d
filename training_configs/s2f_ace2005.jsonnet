// The sequence-to-forest paper's recipe on ACE 2005, for a GPU.
local papers = import 'papers.libsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.base_encoder, epochs=80, seed=13, span='extent')
  papers.s2f({ type: 'ace2005', span: span }, 1, encoder, epochs, seed)
