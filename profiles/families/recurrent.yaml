# Families in which some or all layers carry a state in place of a cache.

_gated_delta:
  like: _hybrid
  defaults: {
    linear_num_key_heads: null, linear_num_value_heads: null, linear_key_head_dim: null, linear_value_head_dim: null,
    linear_conv_kernel_dim: 4, full_attention_interval: 4}
  let:
    recurs: (layer + 1) % full_attention_interval != 0
  blocks:
    linear_attention:
      when: is_recurrent
      key_heads: linear_num_key_heads
      value_heads: linear_num_value_heads
      key_size: linear_key_head_dim
      value_size: linear_value_head_dim
      convolution: linear_conv_kernel_dim

qwen3_5_text:
  like: [_decoder, _gated_delta]
  defaults: {
    vocab_size: 248320, hidden_size: 4096, intermediate_size: 12288, num_hidden_layers: 32, num_attention_heads: 16,
    num_key_value_heads: 4, max_position_embeddings: 32768, head_dim: 256, linear_key_head_dim: 128,
    linear_value_head_dim: 128, linear_num_key_heads: 16, linear_num_value_heads: 32, attn_output_gate: true}
  numerics: {rope_share: 0.25}
  ignores: [mamba_ssm_dtype]
  refuses: {attn_output_gate: not attn_output_gate}
  blocks:
    attention: {qk_norm: true, gate: element}

qwen3_next:
  like: [qwen3_5_text, _qwen_experts]
  defaults: {
    vocab_size: 151936, hidden_size: 2048, intermediate_size: 5632, num_hidden_layers: 48, num_key_value_heads: 2,
    moe_intermediate_size: 512, shared_expert_intermediate_size: 512, num_experts_per_tok: 10, num_experts: 512}
  numerics: {aux_loss: 0.001}
  blocks:
    experts: {shared_inner: shared_expert_intermediate_size, shared_gate: true}

qwen3_5_moe_text:
  like: qwen3_next
  defaults: {vocab_size: 248320, num_hidden_layers: 40, num_experts_per_tok: 8, num_experts: 256}

olmo_hybrid:
  like: [olmo2, _gated_delta]
  defaults: {vocab_size: 100352, hidden_size: 3840, num_attention_heads: 30, max_position_embeddings: 65536}
  numerics: {norm_epsilon: 1e-6}
  let:
    recurs: layer % 4 != 3 and (num_hidden_layers > 3 or layer < num_hidden_layers - 1)
    linear_num_key_heads: linear_num_key_heads or num_attention_heads
    linear_num_value_heads: linear_num_value_heads or num_attention_heads
    linear_key_head_dim: linear_key_head_dim or int(0.75 * hidden_size / linear_num_key_heads)
    linear_value_head_dim: linear_value_head_dim or 2 * linear_key_head_dim

kimi_linear:
  like: [deepseek_v3, _hybrid]
  defaults: {
    vocab_size: 163840, hidden_size: 2304, intermediate_size: 9216, moe_intermediate_size: 1024, num_hidden_layers: 27,
    num_attention_heads: 32, q_lora_rank: null, max_position_embeddings: 1048576, linear_head_dim: 128,
    linear_num_heads: 32, linear_conv_kernel_dim: 4, linear_attn_config: null, first_k_dense_replace: 1}
  numerics: {norm_epsilon: 1e-5, router_groups: 1, router_top_groups: 1, router_scale: 2.446}
  aliases: {max_position_embeddings: model_max_length}
  let:
    kda: linear_attn_config
    recurs: layer + 1 in kda.kda_layers if kda.kda_layers else layer == 0 or layer % 4 != 0
  refuses: {tie_word_embeddings: tie_word_embeddings}
  blocks:
    linear_attention:
      when: is_recurrent
      rule: kimi_delta
      key_heads: kda.num_heads or linear_num_heads
      value_heads: kda.num_heads or linear_num_heads
      key_size: kda.head_dim or linear_head_dim
      value_size: kda.head_dim or linear_head_dim
      convolution: kda.short_conv_kernel_size or linear_conv_kernel_dim

minimax:
  like: [mixtral, _hybrid]
  ignores: [linear_attn_alpha_factor]
  let:
    recurs: layer % 2 == 1
  blocks:
    linear_attention:
      when: is_recurrent
      rule: lightning
      key_heads: num_attention_heads
      value_heads: num_attention_heads
      key_size: head_size
      value_size: head_size
      convolution: 0

lfm2:
  like: [_decoder, _hybrid]
  defaults: {
    vocab_size: 65536, hidden_size: 2560, intermediate_size: 12288, num_hidden_layers: 32, num_attention_heads: 32,
    num_key_value_heads: 8, max_position_embeddings: 128000, tie_word_embeddings: true, conv_bias: false,
    conv_L_cache: 3, block_multiple_of: 256, block_ffn_dim_multiplier: 1, block_auto_adjust_ff_dim: true,
    full_attn_idxs: null}
  numerics: {norm_epsilon: 1e-5, rope_base: 1000000}
  aliases: {intermediate_size: block_ff_dim, tie_word_embeddings: tie_embedding}
  let:
    recurs: full_attn_idxs != null and layer not in full_attn_idxs
    narrowed: int(2 * intermediate_size / 3)
    rounded: ceil(int(narrowed * block_ffn_dim_multiplier) / block_multiple_of) * block_multiple_of
  blocks:
    attention: {qk_norm: true}
    short_convolution: {when: is_recurrent, convolution: conv_L_cache, bias: conv_bias}
    feed_forward:
      inner: intermediate_size if not block_auto_adjust_ff_dim else rounded if block_ffn_dim_multiplier else narrowed

lfm2_moe:
  like: [lfm2, _experts, _shared_experts]
  defaults: {
    hidden_size: 2048, intermediate_size: 7168, moe_intermediate_size: 1792, first_k_dense_replace: 2,
    num_experts_per_tok: 4, num_experts: 32}
  aliases: {first_k_dense_replace: num_dense_layers}
  blocks:
    feed_forward: {inner: intermediate_size}

mamba:
  like: _decoder
  defaults: {
    vocab_size: 50280, hidden_size: 768, state_size: 16, num_hidden_layers: 32, expand: 2, conv_kernel: 4,
    use_bias: false, use_conv_bias: true, tie_word_embeddings: true, time_step_rank: auto}
  numerics: {norm_epsilon: 1e-5}
  aliases: {num_hidden_layers: n_layer, hidden_size: d_model}
  ignores: [use_mambapy, ssm_cfg]
  let: {known_types: "['linear_attention', 'mamba']"}
  blocks:
    attention: null
    mamba1:
      inner: intermediate_size or int(expand * hidden_size)
      state_size: state_size
      step_rank: ceil(hidden_size / 16) if time_step_rank == 'auto' else time_step_rank
      convolution: conv_kernel
      bias: use_bias
      convolution_bias: use_conv_bias
    feed_forward: null

falcon_mamba:
  like: mamba

mamba2:
  like: mamba
  defaults: {
    num_heads: 128, vocab_size: 32768, hidden_size: 4096, state_size: 128, num_hidden_layers: 64, n_groups: 8,
    tie_word_embeddings: false}
  blocks:
    mamba1: null
    mamba2:
      heads: num_heads
      head_size: evenly(int(expand * hidden_size), num_heads)
      groups: n_groups
      state_size: state_size
      convolution: conv_kernel
      bias: use_bias
      convolution_bias: use_conv_bias

jamba:
  like: [_decoder, _experts, _hybrid]
  defaults: {
    vocab_size: 65536, hidden_size: 4096, intermediate_size: 14336, num_hidden_layers: 32, num_attention_heads: 32,
    num_key_value_heads: 8, max_position_embeddings: 262144, num_experts_per_tok: 2, num_experts: 16,
    expert_layer_period: 2, expert_layer_offset: 1, attn_layer_period: 8, attn_layer_offset: 4, mamba_d_state: 16,
    mamba_d_conv: 4, mamba_expand: 2, mamba_dt_rank: auto, mamba_conv_bias: true, mamba_proj_bias: false}
  numerics: {aux_loss: 0.001}
  let:
    is_recurrent: layer % attn_layer_period != attn_layer_offset
    routes: num_experts > 1 and layer % expert_layer_period == expert_layer_offset
    step_rank: ceil(hidden_size / 16) if mamba_dt_rank == 'auto' else mamba_dt_rank
  blocks:
    attention: {rotary: false}
    mamba1:
      when: is_recurrent
      inner: mamba_expand * hidden_size
      state_size: mamba_d_state
      step_rank: step_rank
      convolution: mamba_d_conv
      bias: mamba_proj_bias
      convolution_bias: mamba_conv_bias
    vectors: {when: is_recurrent, values: step_rank + 2 * mamba_d_state}

bamba:
  like: [_decoder, _hybrid]
  defaults: {
    vocab_size: 128000, hidden_size: 4096, intermediate_size: 14336, num_hidden_layers: 32, num_attention_heads: 32,
    num_key_value_heads: 8, max_position_embeddings: 262144, attn_layer_indices: null, mamba_n_heads: 128,
    mamba_n_groups: 1, mamba_d_state: 256, mamba_d_conv: 4, mamba_expand: 2, mamba_conv_bias: true,
    mamba_proj_bias: false}
  numerics: {norm_epsilon: 1e-5, rope_share: 0.5}
  let:
    recurs: layer not in attn_layer_indices
    channels: mamba_expand * hidden_size
  blocks:
    mamba2:
      when: is_recurrent
      heads: mamba_n_heads
      head_size: evenly(channels, mamba_n_heads)
      groups: mamba_n_groups
      state_size: mamba_d_state
      convolution: mamba_d_conv
      bias: mamba_proj_bias
      convolution_bias: mamba_conv_bias

falcon_h1:
  like: bamba
  defaults: {max_position_embeddings: 8192, mamba_d_ssm: 1024, mamba_rms_norm: false, projectors_bias: false}
  numerics: {rope_share: 1}
  ignores: [ssm_multipliers]
  let:
    is_recurrent: false
    channels: mamba_d_ssm or mamba_expand * hidden_size
    known_types: "['hybrid']"
  refuses: {projectors_bias: projectors_bias != mamba_proj_bias}
  blocks:
    mamba2: {when: true, parallel: true, gated_norm: mamba_rms_norm}

granitemoehybrid:
  like: [bamba, _experts]
  defaults: {
    vocab_size: 32000, intermediate_size: 11008, num_key_value_heads: null, max_position_embeddings: 2048,
    num_experts: 8, num_experts_per_tok: 2, shared_intermediate_size: 1024, position_embedding_type: null}
  numerics: {
    norm_epsilon: 1e-6, rope_share: 1, aux_loss: 0.001, unusual: "multipliers on embeddings, residuals and logits"}
  aliases: {layer_types: layers_block_type}
  blocks:
    attention: {rotary: position_embedding_type == 'rope'}
    feed_forward: {inner: shared_intermediate_size}
    experts: {shared_inner: shared_intermediate_size}

# Each layer is a single block.
nemotron_h:
  like: [_decoder, _experts]
  defaults: {
    vocab_size: 131072, hidden_size: 4096, num_attention_heads: 32, num_key_value_heads: 8, head_dim: 128,
    max_position_embeddings: 4096, intermediate_size: 21504, ssm_state_size: 128, mamba_num_heads: 128,
    mamba_head_dim: 64, n_groups: 8, conv_kernel: 4, use_conv_bias: true, num_experts: 8, moe_intermediate_size: 7688,
    moe_shared_expert_intermediate_size: 7688, moe_latent_size: null, num_experts_per_tok: 2, use_bias: false,
    hybrid_override_pattern: null}
  numerics: {norm_epsilon: 1e-5, activation: relu2, router_score: sigmoid, router_bias: true}
  aliases: {layer_types: layers_block_type, head_dim: attention_head_dim, n_groups: mamba_n_groups,
    conv_kernel: mamba_d_conv}
  let:
    kinds: layer_types or hybrid_override_pattern or 'ME*-'
    known_types: "['mamba', 'linear_attention', 'attention', 'full_attention', 'mlp', 'moe']"
  refuses:
    tie_word_embeddings: tie_word_embeddings
    hybrid_override_pattern: not layer_types and kinds[layer] not in 'M*-E'
  layers: len(kinds)
  blocks:
    attention:
      when: kinds[layer] in ['*', 'attention', 'full_attention']
      rotary: false
    mamba2:
      when: kinds[layer] in ['M', 'mamba', 'linear_attention']
      heads: mamba_num_heads
      head_size: mamba_head_dim
      groups: n_groups
      state_size: ssm_state_size
      convolution: conv_kernel
      bias: use_bias
      convolution_bias: use_conv_bias
    feed_forward:
      when: kinds[layer] in ['-', 'mlp']
      gated: false
    experts:
      when: kinds[layer] in ['E', 'moe']
      inner: moe_intermediate_size
      shared_inner: moe_shared_expert_intermediate_size
      latent: moe_latent_size
      gated: false
