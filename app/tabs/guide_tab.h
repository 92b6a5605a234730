#pragma once

#include "app/tabs/document_tab.h"

namespace shardscope {

/// The guide, and the rest of the manual through its links. The pages are compiled in.
class GuideTab final : public DocumentTab {
    Q_OBJECT

public:
    explicit GuideTab(QWidget* parent = nullptr);

    Tab kind() const override { return Tab::Guide; }
    QString name() const override { return tr("Guide"); }
};

} // namespace shardscope
