#include "options/normalize.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace lanewise::options {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

std::vector<std::string> normal(const std::vector<const char*>& words) {
  std::vector<DeclaredOption> declared{{"-mcpu", true},  {"-O", true}, {"-o", true}, {"-D", true},
                                       {"-mllvm", true}, {"-g"},       {"--verify"}, {"--entry", true}};
  return normalize(words, declared, "lanewise");
}

TEST(Normalize, EachSpellingBecomesOne) {
  for (const std::vector<const char*>& words :
       std::initializer_list<std::vector<const char*>>{{"-mcpu=x"},
                                                       {"--mcpu=x"},
                                                       {"-mcpu", "x"},
                                                       {"--mcpu", "x"},
                                                       {"-mllvm", "-mcpu=x"},
                                                       {"-mllvm=--mcpu=x"}})
    EXPECT_THAT(normal(words), ElementsAre("--mcpu", "x")) << words[0];
  for (const char* word : {"-O2", "--O2", "-O=2", "--O=2"})
    EXPECT_THAT(normal({word}), ElementsAre("-O", "2")) << word;
  EXPECT_THAT(normal({"-DN=1"}), ElementsAre("-D", "N=1"));
}

TEST(Normalize, ValuesAndWordsAfterTwoDashesStayAsTheyAre) {
  EXPECT_THAT(normal({"-o", "-mcpu=", "--entry", "--", "-O1"}),
              ElementsAre("-o", "-mcpu=", "--entry", "--", "-O", "1"));
  EXPECT_THAT(normal({"-", "--", "-mcpu=x"}), ElementsAre("-", "--", "-mcpu=x"));
}

TEST(Normalize, LlvmOptionsAreTranslatedOrDropped) {
  EXPECT_THAT(normal({"-verify-machineinstrs"}), ElementsAre("--verify"));
  EXPECT_THAT(normal({"-global-isel", "-optimize-regalloc", "-mcpu="}), IsEmpty());
}

TEST(Normalize, AWordIsNotMistakenForTheLetterThatItStartsWith) {
  for (const char* word : {"-gdwarf", "--output"})
    EXPECT_THAT([word] { normal({word}); }, ThrowsMessage<UsageError>(HasSubstr(word)));
}

}  // namespace
}  // namespace lanewise::options
