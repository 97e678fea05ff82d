// auto on FDA ADR with the small encoder, and nothing else set.
local auto = import 'auto.jsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.small_encoder, epochs=null, seed=13)
  auto('train', 'validation', 'test', 'fda_adr', encoder, epochs, seed)
