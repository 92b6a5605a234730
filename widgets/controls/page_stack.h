#pragma once

#include <QStackedWidget>

#include <functional>
#include <vector>

class QTabBar;

namespace shardscope {

/// Pages with a row of tabs that can stand anywhere. The first ones are always there, and are made when they are first
/// needed. The others can be closed.
class PageStack : public QStackedWidget {
    Q_OBJECT

public:
    explicit PageStack(QWidget* parent = nullptr);

    QTabBar& tabs() { return *m_tabs; }
    /// Makes it if need be.
    QWidget* page(int index);
    /// Does nothing to a page that is always there.
    void closePage(int index);

protected:
    void addLazily(const QString& title, std::function<QWidget*()> make);
    void addClosable(QWidget* page);
    /// -1 once it has been closed.
    int indexOfPage(const QWidget* page) const;
    void setTitle(int index, const QString& title, const QString& tip);

private:
    QTabBar* m_tabs;
    std::vector<std::function<QWidget*()>> m_makers;
};

} // namespace shardscope
