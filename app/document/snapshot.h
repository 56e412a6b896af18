#pragma once

#include "app/document/scene.h"

#include <QRectF>

namespace maskscope {

inline constexpr Index noIndex = -1;

/// The tab that hosts the layouts. Every other tab is one view.
inline const QString exploreViewId = QStringLiteral("explore");
inline const QString defaultLayoutId = QStringLiteral("before-after");
inline const QString textLayoutId = QStringLiteral("text");

/// Which view is shown, and its playback position. A change is evaluated, but is not an undo step.
struct Navigation {
    QString viewId = exploreViewId;
    QString layoutId = defaultLayoutId; ///< kept while another tab is shown
    Index revealedTokenCount = 0;       ///< if not 0, only this many tokens exist in Explore
    Index trainingStep = 0;
    Index findingIndex = 0;

    [[nodiscard]] bool isExplore() const { return viewId == exploreViewId; }
    /// The id in the view registry: the layout's in Explore, else the tab's.
    [[nodiscard]] const QString& getShownId() const { return isExplore() ? layoutId : viewId; }
    bool operator==(const Navigation&) const = default;
};

/// All that an evaluation reads.
struct SceneInput {
    Scene scene = {};
    Navigation navigation = {};

    bool operator==(const SceneInput&) const = default;
};

enum class SidePanel : std::uint8_t { Inspector, Gallery, Vectors, None };
enum class InspectorTab : std::uint8_t { Row, DotProduct, Context, Heads, Code };

/// Saved state that only changes the painting. It is neither evaluated nor undone.
struct DisplayState {
    Cell selectedCell{noIndex, noIndex}; ///< unset: getDefaultSelectedCell
    std::optional<QRectF> zoomRect = {}; ///< x counts keys and y counts rows
    MaskEncoding encoding = MaskEncoding::Keep;
    SidePanel sidePanel = SidePanel::Inspector;
    InspectorTab inspectorTab = InspectorTab::Row;
    bool enlargesFirstPanel = false;           ///< where only one of two heatmaps can be large
    std::optional<Index> firstCoveredRow = {}; ///< results from this row on are not shown yet
    ViewDataMap viewOptions = {};

    bool operator==(const DisplayState&) const = default;
};

/// The content of a scene file, a lesson step or a `render` command.
struct Snapshot : SceneInput {
    DisplayState display = {};

    bool operator==(const Snapshot&) const = default;
};

} // namespace maskscope
