// distill with no transformer, on a corpus's gold and on its teacher's answers for the texts of other corpora.
//
// `texts` maps each corpus to the share of its training split that an epoch shows.
local distill = import 'distill.jsonnet';

function(teacher, corpus, texts, epochs)
  distill(teacher, [], 'train', 'validation', format=corpus, layers=0, epochs=epochs) + {
    data+: {
      train+: [{ path: 'train', reader: name, teacher: teacher, weight: texts[name] } for name in std.objectFields(texts)],
    },
    trainer+: { batch_pieces: 1024 },
  }
