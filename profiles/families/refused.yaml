# Families that need blocks which the simulator lacks.

axk2: {refused: gated norms and a gate that is expanded with the queries}
blt: {refused: an encoder and a decoder of bytes around its transformer}
cpmant: {refused: relative position biases and prompt embeddings}
diffllama: {refused: differential attention}
doge: {refused: attention with a learned mask}
fluxtransformer2dmodel: {refused: two streams of a diffusion transformer}
gemma3n_text: {refused: alternating updates and low-rank residuals}
hrm_text: {refused: layers that run several times}
inkling_text: {refused: convolutions and relative positions within attention}
jetmoe: {refused: experts within attention}
longcat_flash: {refused: experts that compute nothing and that bypass a second attention}
recurrent_gemma: {refused: gated linear recurrent units}
rwkv: {refused: time-mixing and channel-mixing layers}
t5: {refused: an encoder and a decoder}
whisper: {refused: an audio encoder and a decoder}
xlstm: {refused: matrix LSTM layers}
zamba: {refused: one attention block that many layers share}
zamba2: {refused: attention blocks that many layers share}
zaya: {refused: convolutions within attention and an MLP as its router}
