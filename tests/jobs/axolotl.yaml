base_model: NousResearch/Meta-Llama-3.1-8B-Instruct
adapter: qlora
load_in_4bit: true
lora_r: 32
lora_target_modules: [q_proj, self_attn.v_proj]
sequence_len: 8_192
sample_packing: true
micro_batch_size: 2
gradient_accumulation_steps: 3
optimizer: adamw_bnb_8bit
bf16: auto
gradient_checkpointing: offload
deepspeed:
plugins:
  - axolotl.integrations.cut_cross_entropy.CutCrossEntropyPlugin
