model:
  _component_: torchtune.models.llama3_2.qlora_llama3_2_3b
  lora_attn_modules: ['q_proj', 'output_proj']
  apply_lora_to_mlp: False
  lora_rank: 16
tokenizer:
  max_seq_len: 2048
optimizer:
  _component_: torch.optim.AdamW
samples: 4
batch_size: ${samples}
gradient_accumulation_steps: 8
enable_activation_checkpointing: True
dtype: bf16
