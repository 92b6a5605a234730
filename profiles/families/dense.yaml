# Decoders of Llama's kind.

llama:
  like: _decoder
  defaults: {
    vocab_size: 32000, hidden_size: 4096, intermediate_size: 11008, num_hidden_layers: 32, num_attention_heads: 32}
  let:
    head_size: head_dim or evenly(hidden_size, num_attention_heads)

apertus:
  like: _decoder
  defaults: {
    vocab_size: 131072, hidden_size: 4096, intermediate_size: 14336, num_hidden_layers: 32, num_attention_heads: 32,
    max_position_embeddings: 65536}
  numerics: {norm_epsilon: 1e-5, activation: other, rope_base: 12000000}
  blocks:
    attention: {qk_norm: true}
    feed_forward: {gated: false}
    vectors: {values: 2}

arcee:
  like: _decoder
  defaults: {
    vocab_size: 32000, hidden_size: 2560, intermediate_size: 18432, num_hidden_layers: 32, num_attention_heads: 32,
    max_position_embeddings: 4096}
  numerics: {norm_epsilon: 1e-5, activation: relu2}
  blocks:
    feed_forward: {gated: false}

bitnet:
  like: _decoder
  defaults: {
    vocab_size: 128256, hidden_size: 2560, intermediate_size: 6912, num_hidden_layers: 30, num_attention_heads: 20,
    num_key_value_heads: 5}
  numerics: {norm_epsilon: 1e-5, activation: relu2, rope_base: 500000}
  blocks:
    vectors: {values: hidden_size + intermediate_size}

cohere:
  like: _decoder
  defaults: {
    vocab_size: 256000, hidden_size: 8192, intermediate_size: 22528, num_hidden_layers: 40, num_attention_heads: 64,
    max_position_embeddings: 8192, tie_word_embeddings: true, use_qk_norm: false}
  numerics: {norm_epsilon: 1e-5, rope_base: 500000}
  model: {norm: layer_without_bias}
  blocks:
    attention: {qk_norm: use_qk_norm, whole_qk_norm: true}
    feed_forward: {norms: 0, parallel: true}

cohere2:
  like: cohere
  defaults: {sliding_window: 4096, sliding_window_pattern: 4}
  numerics: {rope_base: 10000}
  let:
    slides: (layer + 1) % sliding_window_pattern != 0

cwm:
  like: _decoder
  nullable: [num_key_value_heads, head_dim, sliding_window]
  defaults: {
    vocab_size: 128256, hidden_size: 6144, intermediate_size: 21504, num_hidden_layers: 64, num_attention_heads: 48,
    num_key_value_heads: 8, max_position_embeddings: 131072, head_dim: 128, sliding_window: 8192}
  numerics: {norm_epsilon: 1e-5, rope_base: 1000000}
  let:
    slides: layer % 4 != 0

ernie4_5:
  like: _decoder
  nullable: [num_key_value_heads, head_dim, sliding_window]
  defaults: {
    vocab_size: 103424, hidden_size: 1024, intermediate_size: 3072, num_hidden_layers: 18, num_attention_heads: 16,
    num_key_value_heads: 2, max_position_embeddings: 131072, tie_word_embeddings: true, use_bias: false, head_dim: 128}
  numerics: {norm_epsilon: 1e-5, rope_base: 500000}
  let: {attention_bias: use_bias, mlp_bias: use_bias}

exaone4:
  like: _decoder
  defaults: {
    vocab_size: 102400, hidden_size: 4096, intermediate_size: 16384, num_hidden_layers: 32, num_attention_heads: 32,
    num_key_value_heads: 32, sliding_window: 4096, sliding_window_pattern: 4}
  numerics: {norm_epsilon: 1e-5, unusual: norms after the blocks}
  let:
    slides: sliding_window and (layer + 1) % (len(sliding_window_pattern) if sliding_window_pattern == 'LLLG' else
      sliding_window_pattern) != 0
  blocks:
    attention: {qk_norm: true}

gemma:
  like: _decoder
  defaults: {
    vocab_size: 256000, hidden_size: 3072, intermediate_size: 24576, num_hidden_layers: 28, num_attention_heads: 16,
    num_key_value_heads: 16, head_dim: 256, max_position_embeddings: 8192, tie_word_embeddings: true}
  numerics: {activation: gelu, unusual: scaled embeddings}

gemma2:
  like: gemma
  defaults: {
    hidden_size: 2304, intermediate_size: 9216, num_hidden_layers: 26, num_attention_heads: 8, num_key_value_heads: 4,
    sliding_window: 4096}
  let:
    slides: layer % 2 == 0
  blocks:
    attention: {norms: 2}
    feed_forward: {norms: 2}

vaultgemma:
  like: gemma
  defaults: {
    hidden_size: 2304, intermediate_size: 9216, num_hidden_layers: 26, num_attention_heads: 8, num_key_value_heads: 4,
    sliding_window: 4096}
  let:
    slides: layer % 2 == 0

gemma3_text:
  like: gemma2
  defaults: {
    vocab_size: 262208, max_position_embeddings: 131072, sliding_window_pattern: 6, use_bidirectional_attention: false}
  numerics: {rope_base: 1000000}
  let:
    slides: (layer + 1) % sliding_window_pattern != 0
  blocks:
    attention: {qk_norm: true, causal: not use_bidirectional_attention}

gemma4_unified_text:
  like: gemma2
  defaults: {
    vocab_size: 262144, num_hidden_layers: 30, max_position_embeddings: 262144, sliding_window: 1024,
    use_bidirectional_attention: vision, attention_k_eq_v: false, num_kv_shared_layers: 0, use_double_wide_mlp: false,
    per_layer_config: null, global_head_dim: 512, num_global_key_value_heads: null}
  numerics: {rope_base: 1000000, rope_share: 0.25}
  let:
    slides: (layer + 1) % 6 != 0
    is_sliding: layer < num_hidden_layers - 1 and (layer_types[layer] == 'sliding_attention' if layer_types else slides)
    own: per_layer_config and per_layer_config[layer]
    head_size: (own.head_dim if per_layer_config else not is_sliding and global_head_dim) or head_dim
    keys_double: attention_k_eq_v and not is_sliding
    kv_heads: (own.num_key_value_heads if per_layer_config else keys_double and num_global_key_value_heads) or
      num_key_value_heads
    shares_cache: num_kv_shared_layers < num_hidden_layers and layer >= num_hidden_layers - num_kv_shared_layers
  refuses:
    use_bidirectional_attention: use_bidirectional_attention == 'all'
    num_kv_shared_layers: num_kv_shared_layers >= num_hidden_layers
  ignores: [hidden_size_per_layer_input]
  blocks:
    attention:
      qk_norm: true
      keys: earlier_layer if shares_cache else keys_are_values if keys_double else own
    feed_forward:
      inner: intermediate_size * (2 if use_double_wide_mlp and shares_cache else 1)

gemma4_text:
  like: [gemma4_unified_text, _experts]
  defaults: {
    max_position_embeddings: 131072, sliding_window: 512, use_bidirectional_attention: null,
    vocab_size_per_layer_input: 262144, hidden_size_per_layer_input: 256, enable_moe_block: false,
    moe_intermediate_size: null}
  let: {is_sparse: enable_moe_block}
  blocks:
    input_vectors: {block: vectors, when: hidden_size_per_layer_input, values: hidden_size_per_layer_input}
    feed_forward: {when: true}
    experts: {inner: moe_intermediate_size, norms: 2}
    layer_embedding: {when: hidden_size_per_layer_input, rows: vocab_size_per_layer_input,
      width: hidden_size_per_layer_input}
    vectors: {when: is_sparse, values: 2 * hidden_size + num_experts}

glm:
  like: _decoder
  defaults: {
    vocab_size: 151552, hidden_size: 4096, intermediate_size: 13696, num_hidden_layers: 40, num_attention_heads: 32,
    num_key_value_heads: 2, head_dim: 128, max_position_embeddings: 131072, attention_bias: true}
  numerics: {norm_epsilon: 1.5625e-7, rope_share: 0.5}
  blocks:
    attention: {output_bias: false}

glm4:
  like: glm
  blocks:
    attention: {norms: 2}
    feed_forward: {norms: 2}

glm4v_text:
  like: glm4
  defaults: {max_position_embeddings: 32768, head_dim: null}
  numerics: {norm_epsilon: 1e-5, rope_share: 1}

granite:
  like: _decoder
  defaults: {
    vocab_size: 32000, hidden_size: 4096, intermediate_size: 11008, num_hidden_layers: 32, num_attention_heads: 32}
  numerics: {unusual: "multipliers on embeddings, residuals and logits"}

granite_swa:
  like: granite
  defaults: {
    vocab_size: 100352, hidden_size: 2560, intermediate_size: 8192, num_hidden_layers: 24, num_attention_heads: 20,
    num_key_value_heads: 4, max_position_embeddings: 8192, tie_word_embeddings: true, sliding_window: 128}
  numerics: {norm_epsilon: 1e-5}
  let:
    slides: layer % 4 != 0
  blocks:
    attention: {sinks: true}

helium:
  like: _decoder
  defaults: {
    vocab_size: 48000, hidden_size: 2560, intermediate_size: 7040, num_hidden_layers: 24, num_attention_heads: 20,
    num_key_value_heads: 20, head_dim: 128, max_position_embeddings: 4096}
  numerics: {norm_epsilon: 1e-8, rope_base: 100000}
  refuses:
    head_dim: head_size * num_attention_heads != hidden_size
  blocks:
    attention: {output_bias: false}

hunyuan_v1_dense:
  like: _decoder
  defaults: {
    vocab_size: 290943, hidden_size: 4096, intermediate_size: 11008, num_hidden_layers: 32, num_attention_heads: 32}
  numerics: {norm_epsilon: 1e-5, unusual: norms after the rotation}
  ignores: [use_qk_norm, q_lora_rank, kv_lora_rank, v_head_dim]
  blocks:
    attention: {qk_norm: true}

hyperclovax:
  like: granite
  defaults: {use_post_norm: true}
  blocks:
    attention: {norms: 2 if use_post_norm else 1}
    feed_forward: {norms: 2 if use_post_norm else 1}

minicpm3:
  like: [_decoder, _latent]
  defaults: {
    vocab_size: 73448, hidden_size: 2560, intermediate_size: 6400, num_hidden_layers: 62, num_attention_heads: 40,
    max_position_embeddings: 32768, tie_word_embeddings: true, kv_lora_rank: 256, q_lora_rank: 768,
    qk_nope_head_dim: 64, qk_rope_head_dim: 32}
  numerics: {norm_epsilon: 1e-5, unusual: "multipliers on embeddings, residuals and logits"}
  let:
    v_head_dim: v_head_dim or hidden_size // num_attention_heads

mistral:
  like: _decoder
  defaults: {
    vocab_size: 32000, hidden_size: 4096, intermediate_size: 14336, num_hidden_layers: 32, num_attention_heads: 32,
    num_key_value_heads: 8, max_position_embeddings: 131072, sliding_window: 4096}
  let: {slides: true}

ministral:
  like: mistral

ministral3:
  like: mistral
  nullable: [num_key_value_heads, head_dim, sliding_window]
  defaults: {
    vocab_size: 131072, num_hidden_layers: 34, head_dim: 128, max_position_embeddings: 262144, sliding_window: null}
  numerics: {norm_epsilon: 1e-5, rope_base: 1000000}

mllama_text_model:
  like: _decoder
  defaults: {
    vocab_size: 128256, hidden_size: 4096, num_hidden_layers: 40, num_attention_heads: 32, num_key_value_heads: 8,
    intermediate_size: 14336, max_position_embeddings: 131072, cross_attention_layers: [3, 8, 13, 18, 23, 28, 33, 38]}
  numerics: {norm_epsilon: 1e-5, rope_base: 500000}
  let:
    crosses: layer in cross_attention_layers
  blocks:
    input_vectors: {block: vectors, values: 8 * hidden_size}
    attention: {keys: tower if crosses else own, qk_norm: crosses}
    vectors: {when: crosses, values: 2}

nanochat:
  like: _decoder
  defaults: {
    vocab_size: 50304, hidden_size: 768, intermediate_size: 8192, num_hidden_layers: 12, num_attention_heads: 6}
  numerics: {activation: relu2}
  model: {norm: weightless}
  blocks:
    attention: {qk_norm: true}
    feed_forward: {gated: false}

# Each layer of these pruned Llamas has sizes of its own.
nemotron-nas:
  like: _decoder
  defaults: {block_configs: null}
  let:
    attends: block_configs[layer].attention
    mlp: block_configs[layer].ffn
    kv_heads: evenly(num_attention_heads, attends.n_heads_in_group)
  refuses:
    block_configs: attends.replace_with_linear or mlp.replace_with_linear or attends.sparsify or mlp.sparsify or
      attends.num_sink_tokens
  blocks:
    attention: {when: not attends.no_op, sliding_window: attends.window_length}
    feed_forward:
      when: not mlp.no_op
      inner: mlp.intermediate_size or ceil(int(2 * mlp.ffn_mult * hidden_size / 3) / 256) * 256

olmo:
  like: _decoder
  defaults: {
    vocab_size: 50304, hidden_size: 4096, intermediate_size: 11008, num_hidden_layers: 32, num_attention_heads: 32}
  model: {norm: weightless}

olmo2:
  like: _decoder
  defaults: {
    vocab_size: 50304, hidden_size: 4096, intermediate_size: 11008, num_hidden_layers: 32, num_attention_heads: 32}
  numerics: {norm_epsilon: 1e-5, unusual: norms after the blocks}
  blocks:
    attention: {qk_norm: true, whole_qk_norm: true}

olmo3:
  like: olmo2
  defaults: {sliding_window: 4096}
  numerics: {rope_base: 500000}
  let:
    slides: (layer + 1) % 4 != 0

phi3:
  like: mistral
  defaults: {
    vocab_size: 32064, hidden_size: 3072, intermediate_size: 8192, num_key_value_heads: null, resid_pdrop: 0,
    max_position_embeddings: 4096, sliding_window: null}
  numerics: {norm_epsilon: 1e-5}
  model: {dropout: resid_pdrop > 0}

_qwen_window:
  defaults: {use_sliding_window: false, max_window_layers: 28}
  let:
    sliding_window: sliding_window if use_sliding_window else 0
    slides: use_sliding_window and layer >= max_window_layers

qwen2:
  like: [_decoder, _qwen_window]
  defaults: {
    vocab_size: 151936, hidden_size: 4096, intermediate_size: 22016, num_hidden_layers: 32, num_attention_heads: 32,
    num_key_value_heads: 32, max_position_embeddings: 32768, sliding_window: 4096}
  blocks:
    attention: {qkv_bias: true, output_bias: false}

qwen2_vl_text:
  like: qwen2
  defaults: {
    vocab_size: 152064, hidden_size: 8192, intermediate_size: 29568, num_hidden_layers: 80, num_attention_heads: 64,
    num_key_value_heads: 8, max_window_layers: 80}
  numerics: {norm_epsilon: 1e-5, rope_base: 1000000}

qwen2_5_vl_text:
  like: qwen2
  defaults: {
    vocab_size: 152064, hidden_size: 8192, intermediate_size: 29568, num_hidden_layers: 80, num_attention_heads: 64,
    num_key_value_heads: 8, max_window_layers: 80}
  numerics: {norm_epsilon: 1e-5, rope_base: 1000000}

mimo:
  like: qwen2

qwen3:
  like: [_decoder, _qwen_window]
  defaults: {
    vocab_size: 151936, hidden_size: 4096, intermediate_size: 22016, num_hidden_layers: 32, num_attention_heads: 32,
    num_key_value_heads: 32, head_dim: 128, max_position_embeddings: 32768, sliding_window: 4096}
  ignores: [use_qk_norm]
  blocks:
    attention: {qk_norm: true}

qwen3_vl_text:
  like: qwen3
  defaults: {max_position_embeddings: 128000, sliding_window: null}
  numerics: {rope_base: 500000}

seed_oss:
  like: _decoder
  nullable: [num_key_value_heads, head_dim, sliding_window]
  defaults: {
    vocab_size: 155136, hidden_size: 4096, intermediate_size: 27648, num_hidden_layers: 64, num_attention_heads: 80,
    num_key_value_heads: 8, max_position_embeddings: 524288, attention_bias: true, attention_out_bias: false,
    residual_dropout: 0.1, head_dim: 128}
  model: {dropout: residual_dropout > 0}
  blocks:
    attention: {output_bias: attention_out_bias}

smollm3:
  like: _decoder
  defaults: {
    vocab_size: 128256, hidden_size: 2048, intermediate_size: 11008, num_hidden_layers: 36, num_attention_heads: 16,
    num_key_value_heads: 4, max_position_embeddings: 32768, use_sliding_window: false, no_rope_layers: null,
    no_rope_layer_interval: 4, tie_word_embeddings: true}
  numerics: {rope_base: 2000000}
  let:
    rotates: no_rope_layers[layer] if no_rope_layers else (layer + 1) % no_rope_layer_interval != 0
    slides: use_sliding_window and not rotates
  blocks:
    attention: {rotary: rotates}

youtu:
  like: [_decoder, _latent]
  defaults: {
    vocab_size: 128256, hidden_size: 2048, intermediate_size: 6144, num_hidden_layers: 32, num_attention_heads: 16,
    kv_lora_rank: 512, q_lora_rank: 1536, qk_rope_head_dim: 64, v_head_dim: 128, qk_nope_head_dim: 128,
    max_position_embeddings: 131072, tie_word_embeddings: true}
