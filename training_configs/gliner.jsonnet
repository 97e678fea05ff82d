// A GLiNER model, which finds the labels that you name, with no annotations.
//
//   nerkit build gliner --var labels=labels.json [--var name=MODEL_ON_THE_HUB] --output DIR
//
// It needs the extra `gliner`. labels.json maps each label to a description. Most checkpoints were trained on
// short names, such as "person", so the model reads the labels' names. With `prompt=descriptions` it reads the
// descriptions in their place. Annotated `validation` data fits the scores and the threshold.
function(labels, name='urchade/gliner_medium-v2.1', prompt='names', validation=null) {
  source: { type: 'gliner', labels: labels, name: name, prompt: prompt },
  // Entities may nest, and a span may have several labels. For no overlaps, add -o selector.type=flat.
  selector: { type: 'no_crossing' },
  data: { validation: validation },
}
