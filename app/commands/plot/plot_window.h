#pragma once

#include "app/cli/command.h"
#include "core/open/input.h"

#include <QImage>

namespace shardscope {

/// With the files open in it, once all its background work is done.
QImage pictureOfWindow(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings);

} // namespace shardscope
