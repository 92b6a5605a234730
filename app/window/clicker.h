#pragma once

#include <QObject>

class QShortcut;

namespace shardscope {

class MainWindow;

/// The keys that a presenter's remote sends. They go through a figure's frames, a question's answer and a lesson's
/// steps.
class Clicker final : public QObject {
    Q_OBJECT

public:
    explicit Clicker(MainWindow& window);

    void setEnabled(bool isEnabled);

Q_SIGNALS:
    void escaped();

private:
    void move(int direction);

    MainWindow& m_window;
    QList<QShortcut*> m_keys;
};

} // namespace shardscope
