// The table of settings beside LLVM's own lists.

#include "target/settings.h"

#include <gtest/gtest.h>
#include <llvm/IR/Attributes.h>
#include <llvm/IR/LLVMContext.h>

#include "subtarget.h"
#include "target/choice.h"

namespace lanewise {
namespace {

bool has_own_row(SettingKind kind, std::string_view name) {
  const SettingRow* row = find_setting(kind, name);
  return row != nullptr && row->name != "*";
}

TEST(Settings, EveryFeatureHasARow) {
  const auto features = subtarget("gfx900")->getAllProcessorFeatures();
  EXPECT_GT(features.size(), 200U);
  for (const llvm::SubtargetFeatureKV& feature : features)
    EXPECT_TRUE(has_own_row(SettingKind::feature, feature.Key)) << feature.Key;
  EXPECT_EQ(find_setting(SettingKind::feature, "no-such-insts"), nullptr);
}

TEST(Settings, EveryAttributeAndMetadataKindHasARow) {
  for (unsigned kind = llvm::Attribute::None + 1; kind < llvm::Attribute::EndAttrKinds; ++kind) {
    const std::string_view name =
        llvm::Attribute::getNameFromAttrKind(static_cast<llvm::Attribute::AttrKind>(kind));
    EXPECT_TRUE(has_own_row(SettingKind::attribute, name)) << name;
  }
  const llvm::LLVMContext context;
  llvm::SmallVector<llvm::StringRef> names;
  context.getMDKindNames(names);
  for (const std::string_view name : names) EXPECT_TRUE(has_own_row(SettingKind::metadata, name)) << name;
}

/// Zig, for one, lists every feature, with the sign that it has anyway.
TEST(Settings, OnlyAFeatureThatChangesTheProcessorIsRefused) {
  for (const Processor& processor : processors()) {
    const auto described = subtarget(processor.name);
    TargetChoice unchanged;
    for (const llvm::SubtargetFeatureKV& feature : described->getAllProcessorFeatures()) {
      const bool has_it = described->getFeatureBits()[feature.Value];
      ASSERT_TRUE(read_feature((has_it ? "+" : "-") + std::string(feature.Key), unchanged));
      TargetChoice changed;
      read_feature((has_it ? "-" : "+") + std::string(feature.Key), changed);
      const When when = find_setting(SettingKind::feature, feature.Key)->when;
      EXPECT_EQ(!refusal_of(changed, processor).empty(),
                when == When::switched || when == (has_it ? When::switched_off : When::switched_on))
          << feature.Key << " on " << processor.name;
    }
    EXPECT_EQ(refusal_of(unchanged, processor), "");
  }
}

}  // namespace
}  // namespace lanewise
