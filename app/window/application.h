#pragma once

#include <memory>
#include <string>
#include <vector>

class QApplication;

namespace shardscope {

enum class DisplayUse : std::uint8_t { Screen, None };

/// Names the application and gives it its icon and its style. The window applies the theme.
std::unique_ptr<QApplication> startApplication(DisplayUse display);

/// Opens the window on these files, and returns when it is closed.
int runWindow(const std::vector<std::string>& files);

} // namespace shardscope
