#pragma once

#include <QPushButton>

namespace shardscope {

/// A button that holds other widgets, in a column, and is as large as they need.
class LayoutButton final : public QPushButton {
    Q_OBJECT

public:
    /// `role` selects its look in the style sheet.
    explicit LayoutButton(const char* role, QWidget* parent = nullptr);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;
};

} // namespace shardscope
