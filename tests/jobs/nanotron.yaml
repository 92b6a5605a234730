model:
  dtype: bfloat16
  model_config:
    hidden_size: 2048
    intermediate_size: 8192
    num_hidden_layers: 16
    num_attention_heads: 32
    num_key_value_heads: 8
    vocab_size: 128256
    tie_word_embeddings: true
parallelism: {dp: 3, tp: 2, pp: 2, tp_mode: REDUCE_SCATTER, recompute_layer: true}
optimizer: {zero_stage: 1, accumulate_grad_in_fp32: true}
tokens: {micro_batch_size: 2, batch_accumulation_per_replica: 4, sequence_length: 1024}
