#pragma once

#include "core/explore/knob_sweep.h"
#include "widgets/basics/latest_job.h"

#include <QWidget>

class QComboBox;
class QLineEdit;

namespace shardscope {

class Document;
class ResultView;

/// Any result against any one setting, from the open scenario and from each pin.
class SweepPane final : public QWidget {
    Q_OBJECT

public:
    explicit SweepPane(Document& document, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;

private:
    SweepRequest request() const;
    void offerSettings();
    void takeSaved();
    void refresh();
    void display();

    Document& m_document;
    FigureFlags m_saved; ///< as last taken from the document
    std::shared_ptr<const KnobSweep> m_sweep;
    QComboBox* m_result;
    QComboBox* m_setting;
    QLineEdit* m_values;
    ResultView* m_view;
    LatestJob m_job;
};

} // namespace shardscope
