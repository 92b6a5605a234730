#pragma once

#include <QLayout>
#include <QPushButton>

namespace shardscope {

/// A button that holds labels, and is as large as they need.
class LayoutButton final : public QPushButton {
    Q_OBJECT

public:
    /// `role` selects its look in the style sheet.
    LayoutButton(const char* role, QLayout* labels, QMargins margins);

    QSize sizeHint() const override { return layout()->totalSizeHint(); }
    QSize minimumSizeHint() const override { return layout()->totalMinimumSize(); }
};

} // namespace shardscope
