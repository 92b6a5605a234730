# What the families share. docs/families.md explains the parts of a row. A name that begins with _ is no family.
# In all these files, the keys and their defaults are those of Transformers 5.17.

_decoder:
  defaults: {
    vocab_size: null, hidden_size: null, num_hidden_layers: null, num_attention_heads: null, num_key_value_heads: null,
    head_dim: null, intermediate_size: null, max_position_embeddings: 2048, sliding_window: null, layer_types: null,
    attention_bias: false, mlp_bias: false, tie_word_embeddings: false}
  nullable: [num_key_value_heads, sliding_window, q_lora_rank, n_shared_experts, mamba_d_ssm, block_ffn_dim_multiplier]
  quiet: [max_position_embeddings, max_window_layers, sliding_window_pattern, full_attention_interval,
    decoder_sparse_step, no_rope_layer_interval, moe_layer_freq, index_topk_freq, index_skip_topk_offset, num_labels]
  signs:
    mamba: state-space layers
    ssm_: state-space layers
    lru_: recurrent layers
    conv_: convolutions
    linear_num: linear attention
    linear_attn: linear attention
    hybrid_: layers of several kinds
    index_topk: sparse attention
    sparse_attention: sparse attention
    attention_chunk: chunked attention
    lora_rank: latent attention
    cross_attention: cross-attention
    output_gate: a gate on the attention's output
    qk_norm: norms on queries and keys
    qk_layernorm: norms on queries and keys
    kv_channels: another size of heads
    v_head_dim: another size of values
    swa_num: other heads in the sliding layers
    kv_shared: layers that share a cache
    use_cla: layers that share a cache
    attn_res: attention over the residuals
    hc_mult: hyper-connections
    _per_layer: sizes that differ by layer
    per_layer_config: sizes that differ by layer
    block_configs: sizes that differ by layer
    _cycles: layers that run several times
    experts: experts
    ffn_config: experts
    shared_expert: shared experts
    shared_intermediate: shared experts
    moe_intermediate: experts of another width
    expert_hidden: experts in a latent width
    latent_size: experts in a latent width
    first_k_dense: dense layers before the experts
    moe_layer: experts in only some layers
    mlp_only: experts in only some layers
  let:
    head_size: head_dim or hidden_size // num_attention_heads
    kv_heads: num_key_value_heads or num_attention_heads
    # Where the config has no layer_types, this says whether the layer has the window.
    slides: false
    is_sliding: layer_types[layer] == 'sliding_attention' if layer_types else slides
    is_recurrent: false
    is_sparse: false
    known_types: "['full_attention', 'sliding_attention', 'attention']"
  refuses:
    layer_types: layer_types and layer_types[layer] not in known_types
  model: {hidden: hidden_size, vocabulary: vocab_size, max_sequence: max_position_embeddings, norm: rms}
  numerics: {norm_epsilon: 1e-6}
  layers: num_hidden_layers
  input: [embedding, input_vectors]
  layer: [hyper_connection, attention, latent_attention, compressed_attention, linear_attention, mamba1, mamba2,
    short_convolution, hyper_connection, feed_forward, experts, layer_embedding, vectors]
  output: [last_hyper_connection, head]
  blocks:
    embedding: {}
    attention:
      when: not is_recurrent
      heads: num_attention_heads
      kv_heads: kv_heads
      head_size: head_size
      sliding_window: sliding_window if is_sliding else 0
      qkv_bias: attention_bias
      output_bias: attention_bias
    feed_forward: {when: not is_sparse, inner: intermediate_size, gated: true, bias: mlp_bias}
    head: {tied: tie_word_embeddings}

_experts:
  defaults: {num_experts: null, num_experts_per_tok: null, mlp_layer_types: null}
  aliases:
    num_experts: [num_local_experts, n_routed_experts, moe_num_experts]
    num_experts_per_tok: [num_experts_per_token, moe_topk, moe_k, top_k_experts]
  let:
    # Where the config has no mlp_layer_types, this says whether the layer has experts.
    routes: true
    is_sparse: num_experts and (mlp_layer_types[layer] != 'dense' if mlp_layer_types else routes)
  refuses:
    mlp_bias: mlp_bias and is_sparse
  blocks:
    experts: {when: is_sparse, count: num_experts, per_token: num_experts_per_tok, inner: intermediate_size}

# Narrow experts beside shared ones, after a few dense layers, as DeepSeek has them. It goes with _experts.
_shared_experts:
  defaults: {moe_intermediate_size: null, n_shared_experts: 0, first_k_dense_replace: 0, moe_layer_freq: 1}
  aliases:
    n_shared_experts: [num_shared_experts, moe_num_shared_experts]
  let:
    routes: layer >= first_k_dense_replace
  refuses:
    moe_layer_freq: moe_layer_freq != 1
  blocks:
    experts: {inner: moe_intermediate_size, shared_inner: moe_intermediate_size * (n_shared_experts or 0)}

_latent:
  defaults: {q_lora_rank: null, kv_lora_rank: null, qk_nope_head_dim: null, qk_rope_head_dim: null, v_head_dim: null}
  blocks:
    attention: null
    latent_attention:
      when: not is_recurrent
      heads: num_attention_heads
      query_rank: q_lora_rank
      kv_rank: kv_lora_rank
      key_size: qk_nope_head_dim
      rotary_size: qk_rope_head_dim
      value_size: v_head_dim
      bias: attention_bias

_hybrid:
  let:
    # Where the config has no layer_types, this says whether the layer is recurrent.
    recurs: true
    is_recurrent: layer_types[layer] in ['linear_attention', 'mamba', 'conv'] if layer_types else recurs
    known_types: "['full_attention', 'attention', 'linear_attention', 'mamba', 'conv']"
