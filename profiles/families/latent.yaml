# DeepSeek's families, and those that take its attention.

deepseek_v2:
  like: [_decoder, _experts, _shared_experts, _latent]
  defaults: {
    vocab_size: 102400, hidden_size: 4096, intermediate_size: 11008, num_hidden_layers: 32, num_attention_heads: 32,
    kv_lora_rank: 512, q_lora_rank: 1536, num_experts: 64, n_shared_experts: 2, qk_nope_head_dim: 128,
    qk_rope_head_dim: 64, v_head_dim: 128, moe_intermediate_size: 1407, num_experts_per_tok: 6}
  numerics: {router_normalizes: false}

deepseek_v3:
  like: deepseek_v2
  defaults: {
    vocab_size: 129280, hidden_size: 7168, intermediate_size: 18432, moe_intermediate_size: 2048, num_hidden_layers: 61,
    num_attention_heads: 128, n_shared_experts: 1, num_experts: 256, num_experts_per_tok: 8, first_k_dense_replace: 3,
    max_position_embeddings: 4096}
  numerics: {
    router_normalizes: true, router_groups: 8, router_top_groups: 4, router_scale: 2.5, router_score: sigmoid,
    router_bias: true}

kimi_k2:
  like: deepseek_v3

mistral4:
  like: deepseek_v2
  defaults: {
    vocab_size: 131072, intermediate_size: 12288, moe_intermediate_size: 2048, num_hidden_layers: 36,
    n_shared_experts: 1, num_experts: 128, kv_lora_rank: 256, q_lora_rank: 1024, qk_nope_head_dim: 64,
    num_experts_per_tok: 4, max_position_embeddings: 1048576}
  numerics: {rope_share: 0.5, router_normalizes: true}

glm4_moe_lite:
  like: deepseek_v3
  defaults: {
    vocab_size: 154880, hidden_size: 2048, intermediate_size: 10240, moe_intermediate_size: 1536, num_hidden_layers: 47,
    num_attention_heads: 20, num_experts: 64, q_lora_rank: 768, v_head_dim: 256, qk_nope_head_dim: 192,
    num_experts_per_tok: 4, max_position_embeddings: 202752, first_k_dense_replace: 1}
  aliases: {qk_rope_head_dim: head_dim}
  numerics: {norm_epsilon: 1e-5, router_groups: 1, router_top_groups: 1, router_scale: 1.8}

axk1:
  like: deepseek_v3
  defaults: {
    vocab_size: 163840, num_attention_heads: 64, num_experts: 192, first_k_dense_replace: 1,
    max_position_embeddings: 32768}
  blocks:
    experts: {norms: 2}

deepseek_v32:
  like: deepseek_v3
  defaults: {max_position_embeddings: 163840, index_topk: 2048, index_head_dim: 128, index_n_heads: 64}
  let:
    known_types: "['deepseek_sparse_attention']"
    scores_keys: true
  blocks:
    latent_attention: {top_keys: index_topk, index_heads: index_n_heads if scores_keys else 0,
      index_size: index_head_dim}

glm_moe_dsa:
  like: deepseek_v32
  defaults: {
    vocab_size: 154880, hidden_size: 6144, intermediate_size: 12288, num_hidden_layers: 78, num_attention_heads: 64,
    q_lora_rank: 2048, v_head_dim: 256, qk_nope_head_dim: 192, max_position_embeddings: 202752, index_n_heads: 32,
    indexer_types: null, index_topk_pattern: null, index_topk_freq: 1, index_skip_topk_offset: 2}
  numerics: {norm_epsilon: 1e-5, router_groups: 1, router_top_groups: 1}
  let:
    indexers: indexer_types or index_topk_pattern
    in_period: max(layer - index_skip_topk_offset + 1, 0) % max(index_topk_freq, 1)
    scores_keys: indexers[layer] in ['full', 'F'] if indexers else in_period == 0

hy_v4:
  like: deepseek_v32
  defaults: {
    vocab_size: 120832, hidden_size: 2816, intermediate_size: 6912, moe_intermediate_size: 768, num_hidden_layers: 34,
    num_attention_heads: 32, max_position_embeddings: 262144, qk_nope_head_dim: 192, v_head_dim: 256, index_n_heads: 16,
    indexer_types: null, hc_mult: 4, first_k_dense_replace: 1}
  numerics: {norm_epsilon: 1e-5, router_groups: 1, router_top_groups: 1, router_scale: 2.827}
  let:
    scores_keys: indexer_types[layer] == 'full' if indexer_types else layer == 0 or layer % 4 == 1
  blocks:
    hyper_connection: {streams: hc_mult, mixes: 2 * hc_mult}
    latent_attention: {sinks: true, gated: true}
    last_hyper_connection: {block: hyper_connection, streams: hc_mult, mixes: hc_mult}

deepseek_v4:
  like: [_decoder, _experts]
  defaults: {
    vocab_size: 129280, hidden_size: 4096, moe_intermediate_size: 2048, num_hidden_layers: 43, num_attention_heads: 64,
    head_dim: 512, q_lora_rank: 1024, num_experts_per_tok: 6, num_experts: 256, max_position_embeddings: 1048576,
    hc_mult: 4, sliding_window: 128, o_groups: 8, o_lora_rank: 1024, index_n_heads: 64, index_head_dim: 128,
    index_topk: 512, compress_ratios: null, compress_rates: null, compress_rate_csa: null, compress_rate_hca: null}
  numerics: {router_scale: 1.5, aux_loss: 0.001}
  ignores: [n_shared_experts]
  let:
    known_types: "['sliding_attention', 'compressed_sparse_attention', 'heavily_compressed_attention']"
    # The kinds go by their usual ratios: 0, 4 and 128.
    listed: 0 if is_sliding else 4 if layer_types[layer] == 'compressed_sparse_attention' else 128
    kind: listed if layer_types else compress_ratios[layer] if compress_ratios else 4 if layer > 1 and layer % 2 else
      128
    sparse_rate: compress_rate_csa or compress_rates.compressed_sparse_attention or 4
    heavy_rate: compress_rate_hca or compress_rates.heavily_compressed_attention or 128
  refuses:
    compress_ratios: kind not in [0, 4, 128]
  blocks:
    hyper_connection: {streams: hc_mult, mixes: (2 + hc_mult) * hc_mult}
    attention: null
    compressed_attention:
      heads: num_attention_heads
      head_size: head_dim
      query_rank: q_lora_rank
      output_groups: o_groups
      output_rank: o_lora_rank
      sliding_window: sliding_window
      compression: sparse_rate if kind == 4 else heavy_rate if kind else 0
      top_keys: index_topk if kind == 4 else 0
      index_heads: index_n_heads if kind == 4 else 0
      index_size: index_head_dim if kind == 4 else 0
    experts: {inner: moe_intermediate_size, shared_inner: moe_intermediate_size}
    last_hyper_connection: {block: hyper_connection, streams: hc_mult, mixes: hc_mult}
