model:
  hf_model_id: Qwen/Qwen3-30B-A3B
  seq_length: 4096
  tensor_model_parallel_size: 1
  pipeline_model_parallel_size: 2
  expert_model_parallel_size: 8
  recompute_granularity: full
train: {global_batch_size: 128, micro_batch_size: 2}
mixed_precision: bf16_with_fp8_subchannel_scaling_mixed
