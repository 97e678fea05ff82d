// auto on GENIA with the small encoder, for as many epochs as the other configs of this size.
local auto = import 'auto.jsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.small_encoder, epochs=3, seed=13)
  auto('train', 'validation', 'test', 'genia', encoder, epochs, seed)
