model_name_or_path: Qwen/Qwen2.5-7B-Instruct
stage: pt
do_train: true
finetuning_type: full
deepspeed: jobs/sharded.json
per_device_train_batch_size: 4
gradient_accumulation_steps: 2
fp16: true
