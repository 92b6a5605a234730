#pragma once

#include "core/step/span_search.h"

#include <QFrame>

class QLabel;
class QLineEdit;

namespace shardscope {

/// Takes the words to look for among the spans, and steps through those that are found.
class FindBar final : public QFrame {
    Q_OBJECT

public:
    explicit FindBar(QWidget* parent);

    /// Shows it with these words, or with none those that it has, ready for typing.
    void open(const QString& words = {});
    void dismiss();
    QString words() const;
    void showCount(const SpanMatches* matches);

Q_SIGNALS:
    void wordsChanged();
    void stepRequested(shardscope::Seek seek);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QLineEdit* m_words;
    QLabel* m_count;
};

} // namespace shardscope
