#pragma once

#include <QImage>

#include <chrono>
#include <filesystem>
#include <functional>

namespace shardscope {

/// Writes an animation that loops, atomically. Every frame is cut or padded to the size of the first, and the last one
/// is shown longer. Throws InputError or WriteError.
void exportGif(int frames, const std::function<QImage(int)>& frameAt, std::chrono::milliseconds each,
               const std::filesystem::path& path);

} // namespace shardscope
