# Models of GPT-2's kind: LayerNorm, biases, and an MLP of two matrices.

_classic:
  like: _decoder
  defaults: {attention_bias: true, mlp_bias: true, add_cross_attention: false}
  let:
    head_size: evenly(hidden_size, num_attention_heads)
    kv_heads: num_attention_heads
  refuses: {add_cross_attention: add_cross_attention}
  model: {norm: layer}
  numerics: {norm_epsilon: 1e-5, activation: gelu}
  blocks:
    feed_forward: {gated: false}

_gpt:
  like: _classic
  defaults: {n_inner: null, resid_pdrop: 0}
  aliases: {hidden_size: n_embd, num_hidden_layers: n_layer, num_attention_heads: n_head,
    max_position_embeddings: n_positions}
  let:
    intermediate_size: n_inner or 4 * hidden_size
  model: {dropout: resid_pdrop > 0}

gpt2:
  like: _gpt
  defaults: {
    vocab_size: 50257, max_position_embeddings: 1024, hidden_size: 768, num_hidden_layers: 12, num_attention_heads: 12,
    resid_pdrop: 0.1, tie_word_embeddings: true}
  blocks:
    embedding: {learned_positions: max_position_embeddings}
    attention: {rotary: false}

gpt_bigcode:
  like: gpt2
  defaults: {multi_query: true}
  let:
    kv_heads: 1 if multi_query else num_attention_heads

gptj:
  like: _gpt
  defaults: {vocab_size: 50400, hidden_size: 4096, num_hidden_layers: 28, num_attention_heads: 16}
  let: {attention_bias: false}
  blocks:
    feed_forward: {norms: 0, parallel: true}
    head: {bias: true}

codegen:
  like: gptj

gpt_neo:
  like: _classic
  defaults: {
    vocab_size: 50257, hidden_size: 2048, num_hidden_layers: 24, num_attention_heads: 16, sliding_window: 256,
    resid_dropout: 0, tie_word_embeddings: true, attention_layers: null, attention_types: null}
  aliases: {num_hidden_layers: num_layers, num_attention_heads: num_heads, sliding_window: window_size}
  let:
    kinds: attention_types[0][0] if attention_types else ['global', 'local']
    slides: (attention_layers[layer] if attention_layers else kinds[layer % len(kinds)]) == 'local'
    intermediate_size: intermediate_size or 4 * hidden_size
  refuses:
    attention_types: not attention_layers and len(attention_types) > 1
  model: {dropout: resid_dropout > 0}
  blocks:
    embedding: {learned_positions: max_position_embeddings}
    attention: {rotary: false, qkv_bias: false}

gpt_neox:
  like: _classic
  defaults: {
    vocab_size: 50432, hidden_size: 6144, num_hidden_layers: 44, num_attention_heads: 64, intermediate_size: 24576,
    hidden_dropout: 0, use_parallel_residual: true}
  numerics: {rope_share: 0.25}
  model: {dropout: hidden_dropout > 0}
  blocks:
    feed_forward: {parallel: use_parallel_residual}

biogpt:
  like: _classic
  defaults: {
    vocab_size: 42384, hidden_size: 1024, num_hidden_layers: 24, num_attention_heads: 16, intermediate_size: 4096,
    hidden_dropout_prob: 0.1, max_position_embeddings: 1024, tie_word_embeddings: true}
  numerics: {norm_epsilon: 1e-12, unusual: scaled embeddings}
  model: {dropout: hidden_dropout_prob > 0}
  blocks:
    embedding: {learned_positions: max_position_embeddings + 2}
    attention: {rotary: false}

opt:
  like: _classic
  defaults: {
    vocab_size: 50272, hidden_size: 768, num_hidden_layers: 12, intermediate_size: 3072, do_layer_norm_before: true,
    _remove_final_layer_norm: false, word_embed_proj_dim: null, dropout: 0.1, num_attention_heads: 12,
    enable_bias: true, layer_norm_elementwise_affine: true, tie_word_embeddings: true}
  numerics: {activation: other}
  aliases: {intermediate_size: ffn_dim}
  let: {attention_bias: enable_bias, mlp_bias: enable_bias}
  refuses:
    word_embed_proj_dim: word_embed_proj_dim and word_embed_proj_dim != hidden_size
    do_layer_norm_before: not do_layer_norm_before
    _remove_final_layer_norm: _remove_final_layer_norm
  model: {norm: layer if layer_norm_elementwise_affine else weightless, dropout: dropout > 0}
  blocks:
    embedding: {learned_positions: max_position_embeddings + 2}
    attention: {rotary: false}

xglm:
  like: _classic
  defaults: {
    vocab_size: 256008, hidden_size: 1024, intermediate_size: 4096, num_hidden_layers: 24, num_attention_heads: 16,
    dropout: 0.1, tie_word_embeddings: true}
  numerics: {unusual: sinusoidal positions}
  aliases: {hidden_size: d_model, num_hidden_layers: num_layers, num_attention_heads: attention_heads,
    intermediate_size: ffn_dim}
  model: {dropout: dropout > 0}
  blocks:
    attention: {rotary: false}

bloom:
  like: _classic
  defaults: {
    vocab_size: 250880, hidden_size: 64, num_hidden_layers: 2, num_attention_heads: 8, hidden_dropout: 0,
    tie_word_embeddings: true}
  numerics: {unusual: ALiBi}
  aliases: {hidden_size: n_embed, num_hidden_layers: n_layer, num_attention_heads: n_head,
    max_position_embeddings: seq_length}
  let:
    intermediate_size: 4 * hidden_size
  model: {dropout: hidden_dropout > 0}
  blocks:
    embedding: {norm: true}
    attention: {rotary: false}

falcon:
  like: _classic
  defaults: {
    vocab_size: 65024, hidden_size: 4544, num_hidden_layers: 32, num_attention_heads: 71, num_ln_in_parallel_attn: null,
    hidden_dropout: 0, alibi: false, new_decoder_architecture: false, multi_query: true, parallel_attn: true,
    bias: false, tie_word_embeddings: true}
  aliases:
    hidden_size: n_embed
    num_hidden_layers: n_layer
    num_attention_heads: n_head
    num_key_value_heads: [num_kv_heads, n_head_kv]
    intermediate_size: ffn_hidden_size
  let:
    attention_bias: bias
    mlp_bias: bias
    intermediate_size: intermediate_size or 4 * hidden_size
    kv_heads: 1 if multi_query and not new_decoder_architecture else num_key_value_heads or num_attention_heads
  model: {dropout: hidden_dropout > 0}
  blocks:
    attention: {rotary: not alibi}
    feed_forward:
      parallel: parallel_attn
      norms: not parallel_attn or (num_ln_in_parallel_attn or 1 + new_decoder_architecture) == 2

mpt:
  like: _classic
  defaults: {
    hidden_size: 2048, num_attention_heads: 16, num_hidden_layers: 24, expansion_ratio: 4, vocab_size: 50368,
    resid_pdrop: 0, tie_word_embeddings: true, attn_config: null, ffn_config: null}
  numerics: {unusual: ALiBi}
  aliases: {hidden_size: d_model, num_hidden_layers: n_layers, num_attention_heads: n_heads,
    max_position_embeddings: max_seq_len}
  let: {attention_bias: false, mlp_bias: false, intermediate_size: 4 * hidden_size}
  refuses:
    expansion_ratio: expansion_ratio != 4
    attn_config: (attn_config.attn_type or 'multihead_attention') != 'multihead_attention' or attn_config.qk_ln
    ffn_config: (ffn_config.ffn_type or 'mptmlp') != 'mptmlp'
  model: {norm: layer_without_bias, dropout: resid_pdrop > 0}
  blocks:
    attention: {rotary: false}

_classic_with_groups:
  like: _classic
  let:
    head_size: head_dim or hidden_size // num_attention_heads
    kv_heads: num_key_value_heads or num_attention_heads

jais2:
  like: _classic_with_groups
  defaults: {
    vocab_size: 150272, hidden_size: 3328, intermediate_size: 26624, num_hidden_layers: 32, num_attention_heads: 26,
    max_position_embeddings: 8192}
  numerics: {activation: relu2}

nemotron:
  like: _classic_with_groups
  defaults: {
    vocab_size: 256000, hidden_size: 6144, intermediate_size: 24576, num_hidden_layers: 32, num_attention_heads: 48,
    max_position_embeddings: 4096, attention_bias: false, mlp_bias: false}
  numerics: {activation: relu2, rope_share: 0.5, unusual: norms that are centred on 1}

persimmon:
  like: _classic
  defaults: {
    vocab_size: 262144, hidden_size: 4096, intermediate_size: 16384, num_hidden_layers: 36, num_attention_heads: 64,
    max_position_embeddings: 16384, qk_layernorm: true, hidden_dropout: 0}
  numerics: {activation: relu2, rope_share: 0.5}
  model: {dropout: hidden_dropout > 0}
  blocks:
    attention: {qk_norm: qk_layernorm}

phi:
  like: _classic_with_groups
  defaults: {
    vocab_size: 51200, hidden_size: 2048, intermediate_size: 8192, num_hidden_layers: 24, num_attention_heads: 32,
    resid_pdrop: 0, qk_layernorm: false}
  numerics: {rope_share: 0.5}
  model: {dropout: resid_pdrop > 0}
  blocks:
    attention: {qk_norm: qk_layernorm}
    feed_forward: {norms: 0, parallel: true}
    head: {bias: true}

stablelm:
  like: _classic_with_groups
  defaults: {
    vocab_size: 50304, intermediate_size: 6912, hidden_size: 2560, num_hidden_layers: 32, num_attention_heads: 32,
    num_key_value_heads: 32, max_position_embeddings: 4096, use_qkv_bias: false, qk_layernorm: false,
    use_parallel_residual: false, hidden_dropout: 0}
  numerics: {activation: silu, rope_share: 0.25}
  let:
    head_size: evenly(hidden_size, num_attention_heads)
  model: {dropout: hidden_dropout > 0}
  blocks:
    attention: {qkv_bias: use_qkv_bias, output_bias: false}
    feed_forward: {gated: true, bias: false, norms: not use_parallel_residual, parallel: use_parallel_residual}
    vectors: {when: qk_layernorm, values: (num_attention_heads + kv_heads) * head_size}

starcoder2:
  like: _classic_with_groups
  defaults: {
    vocab_size: 49152, hidden_size: 3072, intermediate_size: 12288, num_hidden_layers: 30, num_attention_heads: 24,
    num_key_value_heads: 2, max_position_embeddings: 4096, residual_dropout: 0, use_bias: true,
    tie_word_embeddings: true}
  let: {attention_bias: use_bias, mlp_bias: use_bias, slides: true}
  model: {dropout: residual_dropout > 0}

modernbert-decoder:
  like: _classic
  defaults: {
    vocab_size: 50368, hidden_size: 768, intermediate_size: 1152, num_hidden_layers: 22, num_attention_heads: 12,
    max_position_embeddings: 8192, norm_bias: false, attention_bias: false, mlp_bias: false, decoder_bias: true,
    local_attention: 128, tie_word_embeddings: true, global_attn_every_n_layers: 3}
  numerics: {rope_base: 160000}
  let:
    slides: layer % global_attn_every_n_layers != 0
    sliding_window: local_attention // 2
  refuses: {decoder_bias: not decoder_bias}
  model: {norm: layer if norm_bias else layer_without_bias}
  blocks:
    embedding: {norm: true}
    attention: {norms: layer > 0}
    feed_forward: {gated: true}
    head: {transform: true}

_encoder:
  like: _classic
  defaults: {architectures: null, id2label: null, num_labels: null, hidden_dropout_prob: 0}
  let:
    class: architectures[0] if architectures else ''
    classes: num_labels if num_labels != null else len(id2label) or 2
  model: {dropout: hidden_dropout_prob > 0}
  input: [embedding, patch_embedding]
  output: [head, classifier]
  blocks:
    attention: {rotary: false, causal: false}

# With the head that it is pre-trained with, unless the config names the bare encoder or a classifier.
bert:
  like: _encoder
  defaults: {
    vocab_size: 30522, hidden_size: 768, num_hidden_layers: 12, num_attention_heads: 12, intermediate_size: 3072,
    hidden_dropout_prob: 0.1, max_position_embeddings: 512, type_vocab_size: 2, is_decoder: false,
    tie_word_embeddings: true}
  numerics: {norm_epsilon: 1e-12}
  let:
    is_bare: class == 'BertModel'
    by_token: "'ForTokenClassification' in class or 'ForQuestionAnswering' in class"
    classifies: by_token or 'ForSequenceClassification' in class
  blocks:
    embedding: {learned_positions: max_position_embeddings, token_types: type_vocab_size, norm: true}
    attention: {causal: is_decoder}
    head: {when: not is_bare and not classifies, transform: true}
    classifier:
      when: is_bare or classifies or 'ForPreTraining' in class
      classes: classes if classifies else 0 if is_bare else 2
      norm: false
      pooler: not by_token

# With its classifier, or else as the bare encoder with its pooler.
vit:
  like: _encoder
  defaults: {
    hidden_size: 768, num_hidden_layers: 12, num_attention_heads: 12, intermediate_size: 3072, image_size: 224,
    patch_size: 16, num_channels: 3, qkv_bias: true}
  numerics: {norm_epsilon: 1e-12}
  let:
    across: image_size // patch_size
    classifies: "'ForImageClassification' in class if class else id2label"
  refuses: {patch_size: across == 0}
  model: {vocabulary: 0, max_sequence: across * across + 1}
  blocks:
    embedding: null
    patch_embedding: {patch_values: patch_size * patch_size * num_channels, positions: across * across + 1}
    attention: {qkv_bias: qkv_bias}
    head: null
    classifier: {classes: classes if classifies else 0, pooler: not classifies}
