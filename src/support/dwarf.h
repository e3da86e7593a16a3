#pragma once

// The numbers of DWARF 5, section 7, that lanewise itself reads or writes. A front end may hand over others.

#include <cstdint>

namespace lanewise::dwarf {

enum Tag : uint8_t {
  kNoTag,
  kLexicalBlock = 0x0b,
  kCompileUnit = 0x11,
  kInlinedSubroutine = 0x1d,
  kSubprogram = 0x2e,
  kVariable = 0x34,
};

enum Attribute : uint8_t {
  kLocation = 0x02,
  kName,
  kLineTable = 0x10,
  kLowPc,
  kHighPc,
  kInline = 0x20,
  kProducer = 0x25,
  kAbstractOrigin = 0x31,
  kDeclarationFile = 0x3a,
  kDeclarationLine,
  kFrameBase = 0x40,
  kRanges = 0x55,
  kCallColumn = 0x57,
  kCallFile,
  kCallLine,
  kLinkageName = 0x6e,
  kAddressBase = 0x73,
  kRangeListsBase,
};

enum Form : uint8_t {
  kAddress = 0x01,
  kString = 0x08,
  kBlock,
  kSigned = 0x0d,
  kStringOffset,
  kUnsigned,
  kReference = 0x13,
  kSectionOffset = 0x17,
  kExpression,
  kFlag,  ///< DW_FORM_flag_present, which takes no bytes.
  kLineStringOffset = 0x1f,
  kImplicitConstant = 0x21,
  kRangeListIndex = 0x23,
};

enum RangeEntry : uint8_t {
  kEndOfList,
  kBaseAddressIndex,
  kStartEndIndices,
  kStartIndexLength,
  kOffsetPair,
  kBaseAddress,
  kStartEnd,
  kStartLength,
};

}  // namespace lanewise::dwarf
