# A Shardscope study: the figures of a paper, for MLP training and GPT inference on V100s.
#
#     shardscope run paper-figures.study.yaml --out results
format: shardscope-study
format_version: 1
name: MLP training and GPT inference on 16 V100

setting:                        # for every job that does not say otherwise
  cluster: dgx2-v100
  precision: fp16
  optimizer: sgd

jobs:
  - name: mlp-grid
    job: grid
    models: [mlp-xs, mlp-small]
    gpus: [1, 16]
    global_batch: 1024..262144  # doubling
  - name: mlp-best
    job: best
    from: mlp-grid
    count: 10
    memory_limit: 28GB
  - name: mlp-pipeline
    job: baseline
    model: mlp-small
    degree: pp
    gpus: 16
    global_batch: 128..262144
  - name: mlp-savers
    job: sweep
    model: mlp-small
    gpus: 1..16
    methods: [exact, checkpoint, quantize, swap, quantize+swap]

  - name: gpt-grid
    job: grid
    models: [gpt3-xl, gpt3-6.7b, gpt3-13b]
    gpus: [1, 16]
    global_batch: 64..4096
    <<: &inference {mode: inference, sequence: 8, new_tokens: 0}
  - name: gpt-gpus
    job: grid
    model: gpt3-6.7b
    gpus: 1..16
    global_batch: [256, 4096]
    <<: *inference
  - name: gpt-savers
    job: sweep
    model: gpt3-13b
    <<: *inference

figures:
  - {figure: speedup, from: mlp-grid, out: [mlp-speedup.pdf, mlp-speedup.png]}
  - {figure: tradeoff, from: mlp-grid, out: [mlp-tradeoff.pdf, mlp-tradeoff.png]}
  - {figure: scaling, from: mlp-savers, out: [mlp-scaling.pdf, mlp-scaling.png]}
  - {figure: batch, from: mlp-savers, out: [mlp-batch.pdf, mlp-batch.png]}
  - {figure: speedup, from: gpt-grid, out: [gpt-speedup.pdf, gpt-speedup.png]}
  - {figure: tradeoff, from: gpt-grid, by: latency, out: [gpt-tradeoff.pdf, gpt-tradeoff.png]}
  - {figure: scaling, from: gpt-gpus, out: [gpt-scaling.pdf, gpt-scaling.png]}
  - {figure: batch, from: gpt-savers, out: [gpt-batch.pdf, gpt-batch.png]}
