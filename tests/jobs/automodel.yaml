step_scheduler: {global_batch_size: 32, local_batch_size: 4}
model: {pretrained_model_name_or_path: meta-llama/Llama-3.2-1B}
distributed: {strategy: fsdp2, dp_size: none, tp_size: 2}
packed_sequence: {packed_sequence_size: 1024}
peft: {dim: 8}
