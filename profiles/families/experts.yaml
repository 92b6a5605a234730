# Mixtures of experts with plain attention.

mixtral:
  like: [mistral, _experts]
  defaults: {sliding_window: null, num_experts_per_tok: 2, num_experts: 8}
  numerics: {norm_epsilon: 1e-5, rope_base: 1000000, aux_loss: 0.001}

afmoe:
  like: [_decoder, _experts, _shared_experts]
  defaults: {
    vocab_size: 200192, hidden_size: 2048, intermediate_size: 6144, moe_intermediate_size: 1408, num_hidden_layers: 32,
    first_k_dense_replace: 1, num_attention_heads: 16, head_dim: 128, max_position_embeddings: 16384, num_experts: 64,
    num_experts_per_tok: 6, n_shared_experts: 2, global_attn_every_n_layers: 4, sliding_window: 1024}
  numerics: {norm_epsilon: 1e-5}
  aliases: {first_k_dense_replace: num_dense_layers}
  let:
    slides: (layer + 1) % global_attn_every_n_layers != 0
  blocks:
    attention: {qk_norm: true, gate: element, norms: 2, rotary: is_sliding}
    feed_forward: {norms: 2}
    experts: {norms: 2}
    vectors: {when: is_sparse, values: num_experts}

aria_text:
  like: [_decoder, _experts, _shared_experts]
  defaults: {
    vocab_size: 32000, hidden_size: 4096, intermediate_size: 4096, num_hidden_layers: 32, num_attention_heads: 32,
    num_experts: 8, num_experts_per_tok: 2, n_shared_experts: 2}
  let: {moe_intermediate_size: intermediate_size}

cohere2_moe:
  like: [cohere2, _experts, _shared_experts]
  defaults: {
    head_dim: 128, num_experts_per_tok: 2, num_experts: 8, prefix_dense_sliding_window_pattern: 1,
    prefix_dense_intermediate_size: null}
  let:
    moe_intermediate_size: intermediate_size
    slides: (layer + 1) % prefix_dense_sliding_window_pattern != 0 if layer < first_k_dense_replace else (layer -
      first_k_dense_replace + 1) % sliding_window_pattern != 0
  blocks:
    feed_forward: {inner: prefix_dense_intermediate_size or intermediate_size}
    experts: {norms: 0}

dbrx:
  like: [_decoder, _experts]
  defaults: {
    hidden_size: 2048, num_attention_heads: 16, num_hidden_layers: 24, vocab_size: 32000, attn_config: null,
    ffn_config: null}
  aliases: {hidden_size: d_model, num_hidden_layers: n_layers, num_attention_heads: n_heads,
    max_position_embeddings: max_seq_len}
  let:
    head_size: hidden_size // num_attention_heads
    kv_heads: attn_config.kv_n_heads or 1
    intermediate_size: ffn_config.ffn_hidden_size or 3584
    num_experts: ffn_config.moe_num_experts or 4
    num_experts_per_tok: ffn_config.moe_top_k or 1
  model: {norm: layer_without_bias}

dots1:
  like: [_decoder, _experts, _shared_experts]
  defaults: {
    vocab_size: 152064, hidden_size: 4608, intermediate_size: 10944, moe_intermediate_size: 1408, num_hidden_layers: 62,
    num_attention_heads: 32, num_key_value_heads: 32, n_shared_experts: null, sliding_window: 4096,
    max_window_layers: 62}
  numerics: {router_normalizes: false, router_score: sigmoid, router_bias: true}
  let:
    slides: layer >= max_window_layers
  blocks:
    attention: {qk_norm: true}

ernie4_5_moe:
  like: [ernie4_5, _experts, _shared_experts]
  defaults: {
    hidden_size: 2560, intermediate_size: 12288, num_hidden_layers: 28, num_attention_heads: 20, num_key_value_heads: 4,
    moe_intermediate_size: 1536, num_experts_per_tok: 6, num_experts: 64, n_shared_experts: 2, moe_layer_start_index: 1,
    moe_layer_interval: 1, head_dim: null, moe_layer_end_index: -1}
  numerics: {aux_loss: 0.001}
  let:
    last_sparse: num_hidden_layers - 1 if moe_layer_end_index == -1 else moe_layer_end_index
    routes: (layer + 1) % moe_layer_interval == 0 and layer >= moe_layer_start_index and layer <= last_sparse
  refuses: {mlp_bias: null, use_bias: use_bias}
  blocks:
    vectors: {when: is_sparse, values: num_experts}

exaone_moe:
  like: [exaone4, _experts, _shared_experts]
  defaults: {
    first_k_dense_replace: 1, moe_intermediate_size: 1024, num_experts: 64, num_experts_per_tok: 8, n_shared_experts: 1}
  numerics: {
    router_scale: 2.5, unusual: rotary positions only in the sliding layers, router_score: sigmoid, router_bias: true}

olmoe:
  like: [_decoder, _experts]
  defaults: {
    vocab_size: 50304, hidden_size: 2048, intermediate_size: 2048, num_hidden_layers: 16, num_attention_heads: 16,
    max_position_embeddings: 4096, num_experts_per_tok: 8, num_experts: 64}
  numerics: {norm_epsilon: 1e-5, router_normalizes: false, aux_loss: 0.01}
  blocks:
    attention: {qk_norm: true, whole_qk_norm: true}

flex_olmo:
  like: [olmo2, _experts]
  defaults: {vocab_size: 100352, max_position_embeddings: 4096, num_experts_per_tok: 5, num_experts: 7}
  numerics: {norm_epsilon: 1e-6, rope_base: 500000, router_normalizes: false, aux_loss: 0.01}

glm4_moe:
  like: [glm, _experts, _shared_experts]
  defaults: {
    intermediate_size: 10944, num_hidden_layers: 46, num_attention_heads: 96, num_key_value_heads: 8,
    attention_bias: false, moe_intermediate_size: 1408, num_experts_per_tok: 8, n_shared_experts: 1, num_experts: 128,
    first_k_dense_replace: 1, use_qk_norm: false, head_dim: null}
  numerics: {norm_epsilon: 1e-5, router_score: sigmoid, router_bias: true}
  blocks:
    attention: {qk_norm: use_qk_norm}

glm4v_moe_text:
  like: glm4_moe
  defaults: {vocab_size: 151424, max_position_embeddings: 65536, attention_bias: true}
  numerics: {aux_loss: 0.0001}

solar_open:
  like: glm4_moe
  defaults: {
    vocab_size: 196608, num_hidden_layers: 48, num_attention_heads: 64, moe_intermediate_size: 1280, head_dim: 128,
    first_k_dense_replace: 0}
  numerics: {rope_base: 1000000, rope_share: 1}

gpt_oss:
  like: [_decoder, _experts]
  nullable: [num_key_value_heads, head_dim, sliding_window]
  defaults: {
    num_hidden_layers: 36, num_experts: 128, vocab_size: 201088, hidden_size: 2880, intermediate_size: 2880,
    head_dim: 64, num_attention_heads: 64, num_key_value_heads: 8, sliding_window: 128, max_position_embeddings: 131072,
    num_experts_per_tok: 4, attention_bias: true}
  numerics: {
    norm_epsilon: 1e-5, rope_base: 150000, aux_loss: 0.001, activation: quick_gelu, activation_limit: 7,
    linear_offset: 1}
  let:
    slides: layer % 2 == 0
  blocks:
    attention: {sinks: true}
    experts: {bias: true}

granitemoe:
  like: [granite, _experts]
  defaults: {num_experts: 8, num_experts_per_tok: 2}
  numerics: {aux_loss: 0.001}

granitemoeshared:
  like: granitemoe
  defaults: {shared_intermediate_size: 0}
  blocks:
    experts: {shared_inner: shared_intermediate_size}

granitemoe_swa:
  like: granitemoeshared
  defaults: {sliding_window: 128}
  let:
    slides: layer % 4 != 0
  blocks:
    attention: {sinks: true}

hunyuan_v1_moe:
  like: [hunyuan_v1_dense, _experts]
  defaults: {num_experts: 1, num_experts_per_tok: 1, moe_intermediate_size: null}
  ignores: [num_shared_expert, moe_layer_num_skipped, use_qk_norm, q_lora_rank, kv_lora_rank, v_head_dim]
  let:
    # Each of these may be one number, or a list with one for each layer.
    num_experts: num_experts[layer] if len(num_experts) > 1 else num_experts
    num_experts_per_tok: num_experts_per_tok[layer] if len(num_experts_per_tok) > 1 else num_experts_per_tok
  refuses:
    moe_intermediate_size: moe_intermediate_size and intermediate_size != (moe_intermediate_size[layer] if
      len(moe_intermediate_size) > 1 else moe_intermediate_size)
  blocks:
    experts: {shared_inner: intermediate_size}

hy_v3:
  like: [_decoder, _experts, _shared_experts]
  defaults: {
    vocab_size: 120832, hidden_size: 4096, intermediate_size: 13312, num_hidden_layers: 80, num_attention_heads: 64,
    num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 131072, num_experts: 192, num_experts_per_tok: 8,
    n_shared_experts: 1, moe_intermediate_size: 1536, router_scaling_factor: 2.826, first_k_dense_replace: 1}
  numerics: {
    norm_epsilon: 1e-5, rope_base: 11158840, router_score: sigmoid, router_bias: true,
    router_scale: router_scaling_factor}
  ignores: [qk_norm, expert_hidden_dim]
  blocks:
    attention: {qk_norm: true}

laguna:
  like: [_decoder, _experts]
  defaults: {
    vocab_size: 100352, hidden_size: 2048, intermediate_size: 8192, num_hidden_layers: 40, num_attention_heads: 48,
    num_key_value_heads: 8, max_position_embeddings: 131072, sliding_window: 512, moe_intermediate_size: 512,
    shared_expert_intermediate_size: 512, num_experts_per_tok: 8, num_experts: 256, head_dim: 128, gating: true,
    num_attention_heads_per_layer: null}
  numerics: {rope_base: 500000, rope_share: 0.5, aux_loss: 0.001}
  ignores: [mlp_only_layers]
  let:
    routes: layer > 0
  blocks:
    attention:
      heads: num_attention_heads_per_layer[layer] if num_attention_heads_per_layer else num_attention_heads
      qk_norm: true
      gate: head if gating == true or gating == 'per-head' else element
    experts: {inner: moe_intermediate_size, shared_inner: shared_expert_intermediate_size}
    vectors: {when: is_sparse, values: num_experts}

llama4_text:
  like: [_decoder, _experts]
  nullable: [num_key_value_heads, head_dim, attention_chunk_size]
  defaults: {
    vocab_size: 202048, hidden_size: 5120, intermediate_size: 8192, intermediate_size_mlp: 16384, num_hidden_layers: 48,
    num_attention_heads: 40, num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 131072,
    num_experts_per_tok: 1, num_experts: 16, moe_layers: null, interleave_moe_layer_step: 1, no_rope_layers: null,
    no_rope_layer_interval: 4, attention_chunk_size: 8192}
  numerics: {norm_epsilon: 1e-5, rope_base: 500000, aux_loss: 0.001, router_score: sigmoid, router_normalizes: false}
  ignores: [use_qk_norm]
  let:
    rotates: no_rope_layers[layer] if no_rope_layers else (layer + 1) % no_rope_layer_interval != 0
    is_chunked: layer_types[layer] == 'chunked_attention' if layer_types else rotates
    known_types: "['full_attention', 'chunked_attention']"
    routes: layer in moe_layers if moe_layers != null else (layer + 1) % interleave_moe_layer_step == 0
  blocks:
    attention: {sliding_window: attention_chunk_size if is_chunked else 0, chunked: is_chunked, rotary: rotates}
    feed_forward: {inner: intermediate_size_mlp}
    experts: {shared_inner: intermediate_size}

mellum:
  like: [_decoder, _experts]
  defaults: {
    vocab_size: 98304, hidden_size: 2304, intermediate_size: 7168, num_hidden_layers: 28, num_attention_heads: 32,
    num_key_value_heads: 4, max_position_embeddings: 131072, sliding_window: 1024, moe_intermediate_size: 896,
    num_experts_per_tok: 8, num_experts: 64, head_dim: 128}
  numerics: {rope_base: 500000, aux_loss: 0.001}
  blocks:
    attention: {qk_norm: true}
    experts: {inner: moe_intermediate_size}

mimo_v2_flash:
  like: [_decoder, _experts]
  defaults: {
    vocab_size: 152576, hidden_size: 4096, intermediate_size: 16384, num_hidden_layers: 48, num_attention_heads: 64,
    num_key_value_heads: 4, max_position_embeddings: 131072, moe_intermediate_size: 2048, num_experts_per_tok: 8,
    num_experts: 256, head_dim: 192, v_head_dim: 128, sliding_window: 128, hybrid_layer_pattern: null,
    moe_layer_freq: null, swa_num_attention_heads: null, swa_num_key_value_heads: null, swa_head_dim: null,
    swa_v_head_dim: null}
  numerics: {norm_epsilon: 1e-5, rope_base: 5000000, rope_share: 0.334}
  ignores: [attention_chunk_size]
  let:
    slides: hybrid_layer_pattern[layer] if hybrid_layer_pattern else layer > 0 and (layer + 1) % 6 != 0
    routes: moe_layer_freq[layer] if moe_layer_freq else layer > 0
  blocks:
    attention:
      heads: is_sliding and swa_num_attention_heads or num_attention_heads
      kv_heads: swa_num_key_value_heads or 2 * kv_heads if is_sliding else kv_heads
      head_size: is_sliding and swa_head_dim or head_size
      value_size: is_sliding and swa_v_head_dim or v_head_dim
      output_bias: false
      sinks: is_sliding
    experts: {inner: moe_intermediate_size}

minimax_m2:
  like: [_decoder, _experts]
  defaults: {
    vocab_size: 200064, hidden_size: 3072, intermediate_size: 1536, num_hidden_layers: 62, num_attention_heads: 48,
    num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 196608, num_experts_per_tok: 8, num_experts: 256}
  numerics: {rope_base: 5000000, aux_loss: 0.001}
  ignores: [use_qk_norm]
  blocks:
    attention: {qk_norm: true, whole_qk_norm: true}

minimax_m3_vl_text:
  like: [_decoder, _experts]
  defaults: {
    vocab_size: 200064, hidden_size: 6144, intermediate_size: 3072, num_hidden_layers: 60, num_attention_heads: 64,
    num_key_value_heads: 4, head_dim: 128, max_position_embeddings: 524288, num_experts_per_tok: 4, num_experts: 128,
    dense_intermediate_size: 12288, shared_intermediate_size: 3072, moe_layer_freq: null}
  numerics: {rope_base: 5000000, router_scale: 2, aux_loss: 0.001, unusual: norms that are centred on 1}
  ignores: [use_qk_norm, n_shared_experts, index_topk_blocks]
  let:
    routes: moe_layer_freq[layer] if moe_layer_freq else true
  blocks:
    attention: {qk_norm: true}
    feed_forward: {inner: dense_intermediate_size}
    experts: {shared_inner: shared_intermediate_size}

phimoe:
  like: mixtral
  defaults: {vocab_size: 32064, intermediate_size: 6400, num_experts: 16, lm_head_bias: false}
  numerics: {unusual: a router that samples its experts}
  model: {norm: layer}
  blocks:
    head: {bias: lm_head_bias}

_qwen_experts:
  like: _experts
  defaults: {moe_intermediate_size: null, mlp_only_layers: null, decoder_sparse_step: 1}
  let:
    routes: layer not in mlp_only_layers and (layer + 1) % decoder_sparse_step == 0
  blocks:
    experts: {inner: moe_intermediate_size}

qwen2_moe:
  like: [qwen2, _qwen_experts]
  defaults: {
    hidden_size: 2048, intermediate_size: 5632, num_hidden_layers: 24, num_attention_heads: 16, num_key_value_heads: 16,
    moe_intermediate_size: 1408, shared_expert_intermediate_size: 5632, num_experts_per_tok: 4, num_experts: 60,
    qkv_bias: true}
  numerics: {router_normalizes: false, aux_loss: 0.001}
  let:
    slides: use_sliding_window and layer % 2 == 0 and layer < max_window_layers
  blocks:
    attention: {qkv_bias: qkv_bias}
    experts: {shared_inner: shared_expert_intermediate_size, shared_gate: true}

qwen3_moe:
  like: [qwen3, _qwen_experts]
  defaults: {
    hidden_size: 2048, intermediate_size: 6144, num_hidden_layers: 24, num_key_value_heads: 4,
    moe_intermediate_size: 768, num_experts_per_tok: 8, num_experts: 128, head_dim: null}
  numerics: {router_normalizes: false, aux_loss: 0.001}
  let: {slides: true}

qwen3_vl_moe_text:
  like: qwen3_moe
  nullable: [num_key_value_heads, head_dim, sliding_window]
  defaults: {
    intermediate_size: 5632, num_attention_heads: 16, num_key_value_heads: 16, max_position_embeddings: 128000,
    tie_word_embeddings: true, moe_intermediate_size: 1408, num_experts_per_tok: 4, num_experts: 60,
    sliding_window: null}
  numerics: {rope_base: 500000}
